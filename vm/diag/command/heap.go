package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/diag/hprof"
	"github.com/weft-jvm/weft/vm/native"
)

// The causes of the pauses, as HotSpot's logs have them.
const (
	inspection = "Heap Inspection Initiated GC"
	dumping    = "Heap Dump Initiated GC"
)

// tally is a line of the histogram.
type tally struct {
	class            *core.Class
	instances, bytes int
}

func (c *call) printHistogram(onlyLive bool) error {
	defer c.Heap.ReadRecords().End()
	tallies := map[*core.Class]*tally{}
	err := c.Heap.Walk(c.Thread, inspection, onlyLive, func(s heap.Snapshot) {
		last := new(tally)
		for object := range s.Objects() {
			if class := c.Arena.ClassOf(object); class != last.class {
				if last = tallies[class]; last == nil {
					last = &tally{class: class}
					tallies[class] = last
				}
			}
			last.instances++
			last.bytes += heap.SizeOf(c.Arena.Memory, object)
		}
	})
	if err != nil {
		return err
	}
	c.printf(" num     #instances         #bytes  class name (module)\n%s\n", strings.Repeat("-", 55))
	var total tally
	for i, t := range slices.SortedFunc(maps.Values(tallies), func(a, b *tally) int {
		return cmp.Or(b.bytes-a.bytes, strings.Compare(a.class.Name.Get().String(), b.class.Name.Get().String()))
	}) {
		c.printf("%4d: %13d %14d  %v%s\n", i+1, t.instances, t.bytes, t.class, moduleSuffix(t.class.Module()))
		total.instances, total.bytes = total.instances+t.instances, total.bytes+t.bytes
	}
	c.printf("Total %13d %14d\n", total.instances, total.bytes)
	return nil
}

func moduleSuffix(m *core.Module) string {
	switch {
	case !m.IsNamed():
		return ""
	case m.Version.Get() == nil:
		return fmt.Sprintf(" (%v)", m.Name.Get())
	default:
		return fmt.Sprintf(" (%v@%v)", m.Name.Get(), m.Version.Get())
	}
}

func (c *call) printHeapInfo() error {
	for _, line := range c.Heap.Summary() {
		c.printf("%s\n", line)
	}
	return nil
}

// metaspace describes the arena, whose pages cost memory once they are used.
func (s *Service) metaspace() heap.Usage {
	u := s.Parts.Heap.Metadata()
	u.Max = max(u.Capacity, s.Parts.Loader.MaxMetadata())
	return u
}

func (c *call) printMetaspace() error {
	u := c.metaspace()
	c.printf(" Metaspace       used %dK, committed %dK, reserved %dK\n", u.Used>>10, u.Capacity>>10, u.Max>>10)
	return nil
}

func (c *call) runFinalization() error {
	_, err := native.MethodOf("java/lang/System", "runFinalization", "()V").Call(c.Env)
	return err
}

func (c *call) printFinalizers() error {
	const histogram, entry = "java/lang/ref/FinalizerHistogram", "java/lang/ref/FinalizerHistogram$Entry"
	entries, err := native.MethodOf(histogram, "getFinalizerHistogram", "()[L"+entry+";").CallObject(c.Env)
	if err != nil {
		return err
	}
	if c.Length(entries) == 0 {
		c.printf("No instances waiting for finalization found\n")
		return nil
	}
	c.printf("Unreachable instances waiting for finalization\n#instances  class name\n-----------------------\n")
	count, name := native.FieldOf[int32](entry, "instanceCount"), native.FieldOf[core.Ref](entry, "className")
	for i := range c.Length(entries) {
		each := c.Element(entries, i)
		c.printf("%10d  %s\n", count.Get(c.Env, each), c.Loader.GoString(name.Get(c.Env, each)))
	}
	return nil
}

// dumpHeap takes the level of compression as a tool sends it, which is "" for none.
func (c *call) dumpHeap(path string, onlyLive bool, compression string, replace bool) error {
	level, err := strconv.Atoi(cmp.Or(compression, "0"))
	if compression != "" && (err != nil || level < gzip.BestSpeed || level > gzip.BestCompression) {
		return fmt.Errorf("the level of compression must be from 1 to 9, and is %s", compression)
	}
	if path == "" {
		return errors.New("no file is named for the dump")
	}
	return c.writeDump(c.out, expandPID(path), level, replace, func(write func(heap.Snapshot)) error {
		return c.Heap.Walk(c.Thread, dumping, onlyLive, write)
	})
}

func expandPID(path string) string { return strings.ReplaceAll(path, "%p", strconv.Itoa(os.Getpid())) }

// writeDump leaves a whole dump or none. pause calls its argument with the world stopped.
func (s *Service) writeDump(log io.Writer, path string, level int, replace bool, pause func(func(heap.Snapshot)) error) error {
	clock := s.Parts.Threads.Clock()
	start := clock.Nanos()
	_, _ = fmt.Fprintf(log, "Dumping heap to %s ...\n", path)
	file, err := create(path, replace)
	if err != nil {
		return err
	}
	var writeErr error
	err = pause(func(snapshot heap.Snapshot) { writeErr = s.encode(file, level, snapshot) })
	size, seekErr := file.Seek(0, io.SeekCurrent)
	if err = cmp.Or(err, writeErr, seekErr, file.Close()); err != nil {
		return errors.Join(fmt.Errorf("the heap could not be dumped: %w", err), os.Remove(path))
	}
	_, _ = fmt.Fprintf(log, "Heap dump file created [%d bytes in %.3f secs]\n", size, time.Duration(clock.Nanos()-start).Seconds())
	return nil
}

func (s *Service) encode(file io.Writer, level int, snapshot heap.Snapshot) error {
	p := s.Parts
	source := hprof.Source{
		Arena: p.Arena, Machine: p.Machine, Loader: p.Loader,
		Objects: snapshot.Objects(), Threads: snapshot.Threads(), Time: p.Threads.Clock().Now(),
	}
	if level == 0 {
		return hprof.Write(file, source)
	}
	compressor, err := gzip.NewWriterLevel(file, level)
	if err != nil {
		return err
	}
	return cmp.Or(hprof.Write(compressor, source), compressor.Close())
}

// dumpPath takes a file, a folder or nothing.
func dumpPath(given string, level int) string {
	given = expandPID(given)
	if info, err := os.Stat(given); given != "" && (err != nil || !info.IsDir()) {
		return given
	}
	name := expandPID("java_pid%p.hprof")
	if level != 0 {
		name += ".gz"
	}
	return filepath.Join(given, name)
}
