package heapreport

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"unicode/utf16"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/diag/hprof"
)

// stacks is what a dump says of its threads.
type stacks struct {
	frames       map[hprof.ID]hprof.Frame
	frameClasses map[hprof.Serial]hprof.ID // to names
	traces       map[hprof.Serial][]hprof.ID
	threadNames  map[hprof.Serial]string
}

func newStacks() stacks {
	return stacks{map[hprof.ID]hprof.Frame{}, map[hprof.Serial]hprof.ID{}, map[hprof.Serial][]hprof.ID{}, map[hprof.Serial]string{}}
}

// follow reads the field of that name which is declared highest in the hierarchy.
func (g *graph) follow(n node, name string) node {
	if n != nowhere && g.mirrored[n] == nil {
		for i, f := range slices.Backward(g.classOf(n).references) {
			if f.name == name {
				return g.edgesOf(n)[i]
			}
		}
	}
	return nowhere
}

// nameThreads goes back to the dump for the characters of the names.
func (g *graph) nameThreads(dump io.ReadSeeker) error {
	const longestName = 400
	names, contents, isWide := map[hprof.Serial]node{}, map[hprof.ID][]byte{}, map[hprof.ID]bool{}
	var stringClass hprof.ID
	for _, r := range g.roots {
		if r.Kind != hprof.ThreadRoot {
			continue
		}
		name := g.follow(g.ids.find(r.Object), "name")
		if value := g.follow(name, "value"); value != nowhere && g.classOf(value).element == core.Byte {
			names[r.Thread], stringClass = name, g.classOf(name).ID
			contents[g.ids.sorted[value]], isWide[g.ids.sorted[name]] = nil, false
		}
	}
	if len(names) == 0 {
		return nil
	}
	coder := -1
	_, _ = g.eachField(&g.classes[g.classByID[stringClass]], func(_ *class, f hprof.Variable, offset int) { // it has been laid out
		if g.strings[f.Name] == "coder" {
			coder = offset
		}
	})
	err := read(dump, hprof.Visitor{
		Instance: func(id, class hprof.ID, fields []byte) error {
			if class == stringClass && coder >= 0 && coder < len(fields) && fields[coder] != 0 {
				if _, wanted := isWide[id]; wanted {
					isWide[id] = true
				}
			}
			return nil
		},
		Array: func(a hprof.Array) (func([]byte), error) {
			if _, wanted := contents[a.ID]; !wanted {
				return nil, nil
			}
			return func(some []byte) {
				contents[a.ID] = append(contents[a.ID], some[:min(len(some), longestName-len(contents[a.ID]))]...)
			}, nil
		},
	})
	for thread, name := range names {
		g.threadNames[thread] = decodeString(contents[g.ids.sorted[g.follow(name, "value")]], isWide[g.ids.sorted[name]])
	}
	return err
}

// decodeString takes Latin-1, or the UTF-16 of a little-endian machine.
func decodeString(bytes []byte, isWide bool) string {
	var units []uint16
	for ; isWide && len(bytes) >= 2; bytes = bytes[2:] {
		units = append(units, binary.LittleEndian.Uint16(bytes))
	}
	for _, b := range bytes {
		units = append(units, uint16(b))
	}
	return string(utf16.Decode(units))
}

func (g *graph) describeRoot(r hprof.Root) string {
	thread := fmt.Sprintf("thread %d", r.Thread)
	if name, known := g.threadNames[r.Thread]; known {
		thread = `thread "` + name + `"`
	}
	switch r.Kind {
	case hprof.ClassRoot:
		return "a class that is never unloaded"
	case hprof.ThreadRoot:
		return thread
	case hprof.FrameRoot, hprof.LocalRoot, hprof.StackRoot, hprof.BlockRoot:
		return "a local variable of " + thread + g.describeFrame(r)
	case hprof.MonitorRoot:
		return "a lock that a thread holds"
	default:
		return "a global reference of the VM or of native code"
	}
}

func (g *graph) describeFrame(r hprof.Root) string {
	trace := g.traces[r.Thread]
	if r.Depth < 0 || int(r.Depth) >= len(trace) {
		return ""
	}
	f := g.frames[trace[r.Depth]]
	place := g.text(f.File)
	if f.Line > 0 {
		place += fmt.Sprintf(":%d", f.Line)
	}
	return fmt.Sprintf(" in %s.%s(%s)", sourceName(g.text(g.frameClasses[f.Class])), g.text(f.Method), place)
}
