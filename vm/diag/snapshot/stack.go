package snapshot

import (
	"iter"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
)

// Frame is an activation with the monitors that it has entered, oldest first.
type Frame struct {
	Site
	Locked []Object
}

// ReadStack fills in t.Frames, newest first, unless that has been done.
func (s *Snapshot) ReadStack(t *Thread) {
	if t.Frames != nil {
		return
	}
	var few [64]Frame
	frames := few[:0]
	for a, locked := range s.parts.Machine.StackWithLocks(t.VM) {
		f := Frame{Site: Site(a)}
		for _, object := range locked {
			f.Locked = append(f.Locked, s.Heap.Describe(object))
		}
		frames = append(frames, f)
	}
	t.Frames = append(make([]Frame, 0, len(frames)), frames...)
}

// Calls yields the methods on a thread's stack, newest first, without copying it.
func (s *Snapshot) Calls(t *Thread) iter.Seq[*core.Method] {
	return func(yield func(*core.Method) bool) {
		s.parts.Machine.Stack(t.VM)(func(a interp.Activation) bool { return yield(a.Method) })
	}
}

// IsIn reports whether one of a thread's newest frames, as many as depth says, belongs to a method of a
// class of the boot loader. No name stands for any.
func (s *Snapshot) IsIn(t *Thread, depth int, class string, names ...string) bool {
	for m := range s.Calls(t) {
		if depth--; depth < 0 {
			break
		}
		if c := m.Class.Get(); c.Name.Get().String() == class && c.Loader().IsBoot() &&
			(len(names) == 0 || slices.Contains(names, m.Name.Get().String())) {
			return true
		}
	}
	return false
}
