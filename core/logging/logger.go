package logging

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.uber.org/atomic"
	"golang.org/x/sys/unix"
)

// Logger writes messages to the outputs that want them. It is safe for concurrent use.
type Logger struct {
	started        time.Time
	finest         [tagCount]atomic.Uint32
	standardOutput io.Writer

	lock  sync.Mutex
	sinks []*sink
	line  []byte
}

// sink is an output that is open.
type sink struct {
	output
	io.Writer
	// widths has the longest that each decoration has been, so that the messages line up.
	widths [decoratorCount]int
}

// Open starts the clock of the log, and creates its files. It returns nil if nothing is to be logged.
func Open(s Settings, standardOutput, standardError io.Writer) (*Logger, error) {
	if len(s.outputs) == 0 {
		return nil, nil
	}
	l := &Logger{started: time.Now(), standardOutput: standardOutput}
	for _, out := range s.outputs {
		to := standardOutput
		if path, isFile := strings.CutPrefix(out.name, filePrefix); isFile {
			file, err := openRotating(l.expand(path), out.fileCount, out.fileSize)
			if err != nil {
				return nil, errors.Join(fmt.Errorf("-Xlog: %w", err), l.Close())
			}
			to = file
		} else if out.name == stderr {
			to = standardError
		}
		l.sinks = append(l.sinks, &sink{output: out, Writer: to})
		for tag, level := range out.levels {
			l.finest[tag].Store(max(l.finest[tag].Load(), uint32(level)))
		}
	}
	return l, nil
}

func (l *Logger) expand(path string) string {
	return strings.NewReplacer("%p", strconv.Itoa(os.Getpid()), "%t", l.started.Format("2006-01-02_15-04-05")).Replace(path)
}

// Close closes the files. Later messages are dropped.
func (l *Logger) Close() (err error) {
	if l == nil {
		return nil
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	for _, s := range l.sinks {
		if file, isOwn := s.Writer.(*rotatingFile); isOwn {
			err = errors.Join(err, file.Close())
		}
	}
	l.sinks = nil
	return err
}

// Enabled reports whether some output wants such messages.
func (l *Logger) Enabled(tag Tag, level Level) bool {
	return l != nil && uint32(level) <= l.finest[tag].Load()
}

// SetVerbose changes the level at which a tag goes to standard output.
func (l *Logger) SetVerbose(tag Tag, level Level) {
	l.lock.Lock()
	defer l.lock.Unlock()
	i := slices.IndexFunc(l.sinks, func(s *sink) bool { return s.name == stdout })
	if i < 0 {
		i, l.sinks = len(l.sinks), append(l.sinks, &sink{output: *new(Settings).output(stdout), Writer: l.standardOutput})
	}
	l.sinks[i].levels[tag] = level
	l.finest[tag].Store(max(l.finest[tag].Load(), uint32(level)))
}

// IsVerbose reports whether a tag's informative messages go to standard output.
func (l *Logger) IsVerbose(tag Tag) bool {
	if l == nil {
		return false
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	return slices.ContainsFunc(l.sinks, func(s *sink) bool { return s.name == stdout && s.levels[tag] >= Info })
}

// Printf logs one line.
func (l *Logger) Printf(tag Tag, level Level, format string, args ...any) {
	if !l.Enabled(tag, level) {
		return
	}
	message := fmt.Sprintf(format, args...)
	l.lock.Lock()
	defer l.lock.Unlock()
	now := time.Now()
	for _, s := range l.sinks {
		if level > s.levels[tag] {
			continue
		}
		l.line = l.line[:0]
		for d := range decoratorCount {
			if s.decorators[d] {
				text := l.decoration(d, now, tag, level)
				s.widths[d] = max(s.widths[d], len(text))
				l.line = fmt.Appendf(l.line, "[%-*s]", s.widths[d], text)
			}
		}
		if slices.Contains(s.decorators[:], true) {
			l.line = append(l.line, ' ')
		}
		l.line = append(append(l.line, message...), '\n')
		_, _ = s.Write(l.line)
	}
}

func (l *Logger) decoration(d decorator, now time.Time, tag Tag, level Level) string {
	const iso8601 = "2006-01-02T15:04:05.000-0700"
	switch up := now.Sub(l.started); d {
	case localTime:
		return now.Format(iso8601)
	case utcTime:
		return now.UTC().Format(iso8601)
	case uptime:
		return fmt.Sprintf("%.3fs", up.Seconds())
	case timeMillis:
		return fmt.Sprintf("%dms", now.UnixMilli())
	case uptimeMillis:
		return fmt.Sprintf("%dms", up.Milliseconds())
	case timeNanos:
		var monotonic unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &monotonic) // every kernel has this clock
		return fmt.Sprintf("%dns", monotonic.Nano())
	case uptimeNanos:
		return fmt.Sprintf("%dns", up.Nanoseconds())
	case hostname:
		name, _ := os.Hostname()
		return name
	case pid:
		return strconv.Itoa(os.Getpid())
	case tid:
		return strconv.Itoa(unix.Gettid())
	case levelName:
		return levels[level]
	default:
		return tags[tag]
	}
}
