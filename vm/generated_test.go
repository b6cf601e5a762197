package vm

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/internal/javagen"
	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/internal/seeded"
	"github.com/weft-jvm/weft/jit"
)

var against = flag.String("against", "", "compare generated programs with this java `command`, in a process of its own: "+
	"another JVM, or a weft that crashes, whose failure can then be shrunk")

var modes = flag.Int("modes", len(compilingOptions), "compare with only the first `n` ways of compiling")

// compilingOptions are the ways of running a program that must agree with the interpreter, the two efforts first.
var compilingOptions = []string{
	"-XX:+VerifyCompiler -Xbatch -XX:CompileThreshold=3 -Xmn256k",
	"-XX:+VerifyCompiler -Xbatch -XX:CompileThreshold=10 -client",
	"-XX:+VerifyCompiler -Xbatch -XX:CompileThreshold=25 -XX:-UseBiasedLocking",
	"-XX:+VerifyCompiler -Xcomp -Xmn256k",
}

const (
	// programsPerVM keeps the classes and code of past programs, which are never freed, from piling up.
	programsPerVM = 1000
	patience      = 3 * time.Minute
)

// subject is a JVM that runs one generated program after another. It is started again after a failure.
type subject struct {
	command  []string
	external bool
	// methods and loops count the compilations of generated code.
	methods, loops atomic.Int64
	stats          jit.Stats

	programs int
	input    *os.File
	output   *os.File
	stop     func() error
}

var generatedMethod = regexp.MustCompile(` (Main|Base|Left|Right|Late)\.(run|m\d)`)

// Write takes a line of the perf map.
func (s *subject) Write(line []byte) (int, error) {
	if generatedMethod.Match(line) && bytes.Contains(line, []byte(" @ ")) {
		s.loops.Inc()
	} else if generatedMethod.Match(line) {
		s.methods.Inc()
	}
	return len(line), nil
}

func (s *subject) start() error {
	stdin, input, err := os.Pipe()
	if err != nil {
		return err
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		return err
	}
	run, stop, err := s.launch(stdin, stdout)
	if err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = fmt.Fprintf(stdout, "the JVM ended: %v\n\n", run())
	}()
	s.programs, s.input, s.output = 0, input, output
	s.stop = func() error {
		s.stop = nil
		err := errors.Join(input.Close(), output.Close(), stop())
		<-ended
		return errors.Join(err, stdin.Close(), stdout.Close())
	}
	return nil
}

func (s *subject) launch(stdin, stdout *os.File) (run, stop func() error, err error) {
	if s.external {
		process := exec.Command(s.command[0], s.command[1:]...)
		process.Stdin, process.Stdout, process.Stderr = stdin, stdout, stdout
		return process.Wait, func() error { _ = process.Process.Kill(); return nil }, process.Start()
	}
	options, err := flags.Parse(s.command, func(string) (string, bool) { return "", false })
	if err != nil {
		return nil, nil, err
	}
	vm, err := New(Config{Options: options, Stdin: stdin, Stdout: stdout, Stderr: stdout, PerfMap: s})
	ran := make(chan struct{})
	run = func() error {
		defer close(ran)
		_, err := vm.Run()
		return err
	}
	return run, func() error {
		if vm.compiler != nil {
			stats := vm.compiler.Stats()
			s.stats.Compiled += stats.Compiled
			s.stats.Refused += stats.Refused
			s.stats.Faulted += stats.Faulted
			s.stats.Invalidated += stats.Invalidated
		}
		vm.ending.Halt(0)
		<-ran
		return vm.Close()
	}, err
}

// run returns Runner's line for each run of a program.
func (s *subject) run(program []byte) (lines []string, err error) {
	if s.stop == nil {
		if err := s.start(); err != nil {
			return nil, err
		}
	}
	defer func() {
		if s.programs++; err != nil || s.programs == programsPerVM {
			err = errors.Join(err, s.stop())
		}
	}()
	deadline := time.Now().Add(patience)
	if err := errors.Join(s.input.SetDeadline(deadline), s.output.SetDeadline(deadline)); err != nil {
		return nil, err
	}
	if _, err := s.input.Write(program); err != nil {
		return nil, err
	}
	for output := bufio.NewScanner(s.output); output.Scan(); {
		switch line := output.Text(); {
		case line == "":
			return lines, nil
		case strings.HasPrefix(line, "returned ") || strings.HasPrefix(line, "threw "):
			lines = append(lines, line)
		default:
			_ = s.output.SetDeadline(time.Now().Add(time.Second / 10))
			for i := 0; i < 40 && output.Scan(); i++ {
				line += "\n" + output.Text()
			}
			return nil, errors.New(line)
		}
	}
	return nil, fmt.Errorf("no answer within %v: %w", patience, io.ErrNoProgress)
}

// TestGeneratedPrograms compares the compiler with the interpreter. To search further:
//
//	go test ./vm -run TestGeneratedPrograms -rapid.checks=10000 -rapid.seed=0 -rapid.shrinktime=2m
//
// With -artifacts, a failing program is kept as a file that Runner takes on standard input. To compare
// the interpreter with HotSpot, add -against='java -Xint -XX:-RewriteFrequentPairs': without that option
// HotSpot blames a failing caload on the instruction before it.
func TestGeneratedPrograms(t *testing.T) {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "../internal/javagen/testdata/*.java"))
	newSubject := func(command string, external bool) *subject {
		return &subject{command: append(strings.Fields(command), "-Xmx256m", "-cp", classes, "Runner"), external: external}
	}
	subjects := []*subject{newSubject("-Xint", false)}
	if *against != "" {
		subjects = append(subjects, newSubject(*against, true))
	} else if jit.Available {
		for _, options := range compilingOptions[:*modes] {
			subjects = append(subjects, newSubject(options, false))
		}
	}
	stopAll := func() {
		for _, s := range subjects {
			if s.stop != nil {
				assert.NoError(t, s.stop())
			}
		}
	}
	defer stopAll()

	saved := filepath.Join(t.ArtifactDir(), "program")
	var runs, returns int
	seeded.Check(t, 150, func(t *rapid.T) {
		program := javagen.Programs().Draw(t, "program")
		reports, failures, encoded := make([][]string, len(subjects)), make([]error, len(subjects)), program.Bytes()
		require.NoError(t, os.WriteFile(saved, encoded, 0o600))
		var running sync.WaitGroup
		for i, s := range subjects {
			running.Go(func() { reports[i], failures[i] = s.run(encoded) })
		}
		running.Wait()
		for i, s := range subjects {
			if err := errors.Join(failures[i], firstDifference(reports[0], reports[i])); err != nil {
				t.Logf("%v\n%v: %v", program, s.command, err)
				t.Fatal("the program failed, or ran differently")
			}
		}
		runs += len(reports[0])
		returns += strings.Count(strings.Join(reports[0], "\n"), "returned ")
	})

	stopAll()
	t.Logf("%d of %d runs returned", returns, runs)
	assert.Greater(t, 2*returns, runs, "most runs should reach their end")
	for _, s := range subjects[1:] {
		if !s.external {
			t.Logf("%v: %d compilations, %d of generated methods and %d of their loops; %d refused, %d invalidated",
				s.command, s.stats.Compiled, s.methods.Load(), s.loops.Load(), s.stats.Refused, s.stats.Invalidated)
			assert.Zero(t, s.stats.Faulted)
			assert.Positive(t, s.stats.Compiled)
			assert.Positive(t, s.methods.Load())
			assert.Positive(t, s.loops.Load())
		}
	}
}

func firstDifference(want, got []string) error {
	for run := range min(len(want), len(got)) {
		if want[run] != got[run] {
			return fmt.Errorf("run %d\n%s\nbut in the interpreter\n%s", run, got[run], want[run])
		}
	}
	if len(want) != len(got) {
		return fmt.Errorf("%d runs, but %d in the interpreter", len(got), len(want))
	}
	return nil
}
