package sim

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// resource is something outside the Java heap that natives hand out as a long: a block of memory or a
// zlib stream. Those that a run makes are released after it, and those of the checkpoint are never released.
type resource struct {
	// class is the one whose natives made it.
	class  string
	handle core.Slot
}

// releasers gives the native that releases each class's resources. The handle is its last argument.
var releasers = map[string]string{
	"jdk/internal/misc/Unsafe": "freeMemory0", "java/util/zip/Inflater": "end", "java/util/zip/Deflater": "end",
}

// resourceWrapper returns the wrapper of a native that makes or releases a resource, or nil.
func (w *Worker) resourceWrapper(m *core.Method) wrapper {
	class, name := string([]byte(m.Class.Get().Name.Get().String())), m.Name.Get().String()
	switch releaser, has := releasers[class]; {
	case !has:
		return nil
	case name == releaser:
		return func(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
			r := resource{class, args[len(args)-2]}
			if !w.resources[r] {
				return 0, nil
			}
			delete(w.resources, r)
			return body(t, args)
		}
	case name == "init" || name == "allocateMemory0" || name == "reallocateMemory0":
		moves := name == "reallocateMemory0"
		return func(t *threads.Thread, args []core.Slot, body interp.Native) (core.Slot, error) {
			handle, err := body(t, args)
			if err == nil && handle != 0 {
				if moves {
					delete(w.resources, resource{class, args[1]})
				}
				w.resources[resource{class, handle}] = true
			}
			return handle, err
		}
	default:
		return nil
	}
}

func (w *Worker) releaseResources() error {
	if len(w.resources) == 0 {
		return nil
	}
	return w.chore(func(e native.Env) error {
		for r := range w.resources {
			class, err := e.Class(r.class)
			if err != nil {
				return err
			}
			release := loader.DeclaredMethod(class, releasers[r.class], "(J)V")
			args := make([]core.Slot, release.Args.Len)
			args[len(args)-2] = r.handle
			if _, err := e.Machine.Invoke(e.Thread, release, args...); err != nil {
				return err
			}
		}
		return nil
	})
}
