package locks

import (
	"fmt"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	threadClass  = "java/lang/Thread"
	locksPackage = "java/util/concurrent/locks/"
)

// vmView reads objects and stacks. Its caller holds a run token, or has stopped the world.
type vmView struct {
	*native.Parts
	memory core.Memory

	threadName, parkBlocker, exclusiveOwner *native.Field[core.Ref]
	threadID                                *native.Field[int64]
}

func newView(parts *native.Parts) *vmView {
	return &vmView{
		Parts: parts, memory: parts.Arena.Memory,
		threadName:     native.FieldOf[core.Ref](threadClass, "name"),
		threadID:       native.FieldOf[int64](threadClass, "tid"),
		parkBlocker:    native.FieldOf[core.Ref](threadClass, "parkBlocker"),
		exclusiveOwner: native.FieldOf[core.Ref](loader.OwnableName, "exclusiveOwnerThread"),
	}
}

// read takes the place of a reference, so that none has to be made for it.
func read[V native.Value](v *vmView, field *native.Field[V], object *core.Ref) V {
	return field.Get(native.Env{Parts: v.Parts}, core.HandleAt(object))
}

// readRef is a faster read of a reference that may be a little stale.
func (v *vmView) readRef(field *native.Field[core.Ref], object *core.Ref) core.Ref {
	return v.Heap.LoadRef(*object, int64(field.Record(native.Env{Parts: v.Parts}, core.HandleAt(object)).Offset))
}

func (v *vmView) markOf(obj core.Ref) heap.Mark { return heap.Mark(heap.MarkOf(v.memory, obj).Load()) }

// identify describes a java.lang.Thread, which may be null or not yet constructed.
func (v *vmView) identify(thread core.Ref) (who Identity) {
	if thread != core.Null {
		if name := read(v, v.threadName, &thread); name != core.Null {
			who = Identity{read(v, v.threadID, &thread), v.Loader.GoString(name)}
		}
	}
	return who
}

// title names a thread within a line of text.
func (v *vmView) title(t *threads.Thread) string {
	if who := v.identify(t.Object); who.ID != 0 {
		return fmt.Sprintf("%s #%d", snapshot.Quoted(who.Name), who.ID)
	}
	return "a thread of the VM"
}

// lockClass is what a lock is known by: its class or, for a java.lang.Class, the one that it stands for.
type lockClass struct {
	id     core.ClassID // zero for a park with no blocker
	mirror bool
}

func (v *vmView) classOf(obj core.Ref) lockClass {
	if obj == core.Null {
		return lockClass{}
	}
	if class := v.memory.ClassOf(obj); class.Shape != core.ShapeMirror {
		return lockClass{id: class.ID()}
	}
	return lockClass{v.memory.Mirrored(obj).ID(), true}
}

func (v *vmView) className(c lockClass) string {
	switch {
	case c.id == 0:
		return ""
	case c.mirror:
		return snapshot.ClassName(v.memory.Class(c.id)) + ".class"
	default:
		return snapshot.ClassName(v.memory.Class(c.id))
	}
}

// position is an instruction. Its zero value stands for the VM's own code.
type position struct {
	method core.MethodID
	bci    int32
}

func (v *vmView) siteAt(p position) snapshot.Site {
	if p.method == 0 {
		return snapshot.Site{}
	}
	return snapshot.Site{Method: v.memory.Method(p.method), BCI: int(p.bci)}
}

func frameAt(s snapshot.Site) *Frame {
	if s.Method == nil {
		return nil
	}
	class := s.Method.Class.Get()
	return &Frame{
		snapshot.ClassName(class), snapshot.SymbolText(s.Method.Name.Get().String()), snapshot.SymbolText(loader.SourceFile(class)),
		max(loader.LineAt(s.Method, s.BCI), 0), s.BCI,
	}
}

// finder picks from a stack the position that a user would call the site. It is kept for reuse, because
// the function that it hands to the stack walker lives in Go's heap.
type finder struct {
	visit   func(interp.Activation) bool
	found   position
	parking bool
}

func newFinder() *finder {
	f := new(finder)
	f.visit = f.consider
	return f
}

// find returns the newest position outside native methods and Object.wait. For a park it passes over
// java.util.concurrent too, unless only Thread.run lies beyond, as in an idle worker of a pool.
func (f *finder) find(v *vmView, t *threads.Thread, parking bool) position {
	f.found, f.parking = position{}, parking
	v.Machine.Stack(t)(f.visit)
	return f.found
}

func (f *finder) consider(a interp.Activation) (goOn bool) {
	class := a.Method.Class.Get()
	if a.BCI < 0 || class.Depth == 0 {
		return true
	}
	here := position{a.Method.ID(), int32(a.BCI)}
	if f.parking {
		switch name := class.Name.Get().String(); {
		case strings.HasPrefix(name, locksPackage):
			return true
		case strings.HasPrefix(name, "java/util/concurrent/"), name == threadClass:
			if f.found.method == 0 {
				f.found = here
			}
			return true
		}
	}
	f.found = here
	return false
}

// whereabouts ends a line of a log with the thread that caused the event, and its source line.
func (v *vmView) whereabouts(t *threads.Thread) string {
	if t == nil {
		return "at a safepoint"
	}
	if here := newFinder().find(v, t, false); here.method != 0 {
		return fmt.Sprintf("by %s at %v", v.title(t), v.siteAt(here))
	}
	return "by " + v.title(t) + " in the VM"
}
