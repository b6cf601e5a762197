package races

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/threads"
)

// Natives adds the order that some natives give to their bodies.
func (w *Watcher) Natives(bodies interp.Natives) interp.Natives { return orderingNatives{w, bodies} }

type orderingNatives struct {
	*Watcher
	bodies interp.Natives
}

func (n orderingNatives) Find(m *core.Method) interp.Native {
	body := n.bodies.Find(m)
	if body == nil {
		return nil
	}
	class, name := m.Class.Get().Name.Get().String(), m.Name.Get().String()
	channels := strings.HasPrefix(class, "sun/nio/ch/")
	switch {
	case class == "jdk/internal/misc/Unsafe" && name == "park", class == "java/lang/Thread" && strings.HasPrefix(name, "sleep"):
		return func(t *threads.Thread, args []core.Slot) (core.Slot, error) {
			n.of(t).Suspend()
			defer n.of(t).Resume()
			return body(t, args)
		}
	case channels && sends(name):
		return func(t *threads.Thread, args []core.Slot) (core.Slot, error) {
			n.of(t).Send()
			return body(t, args)
		}
	case channels && receives(name):
		return followed(body, func(t *threads.Thread, _ core.Slot, _ error) { n.of(t).Receive() })
	case class == "java/lang/ref/Reference" && name == "getAndClearReferencePendingList":
		return followed(body, func(t *threads.Thread, _ core.Slot, _ error) { n.of(t).FollowCollector() })
	case class == "java/lang/Class" && name == "forName0":
		return followed(body, func(t *threads.Thread, mirror core.Slot, err error) {
			if err == nil {
				n.order(t, race.Acquire, mirror.Ref(), race.InitializationOffset)
			}
		})
	default:
		return body
	}
}

func followed(body interp.Native, after func(*threads.Thread, core.Slot, error)) interp.Native {
	return func(t *threads.Thread, args []core.Slot) (core.Slot, error) {
		result, err := body(t, args)
		after(t, result, err)
		return result, err
	}
}

// sends names the natives whose effect another thread can learn of through a pipe, a socket or a selector.
func sends(name string) bool {
	switch name {
	case "write0", "writev0", "write1", "send0", "set0", "connect0", "shutdown", "close0", "preClose0", "closeIntFD", "transferTo0":
		return true
	}
	return false
}

func receives(name string) bool {
	switch name {
	case "read0", "readv0", "receive0", "accept", "accept0", "available", "wait", "poll":
		return true
	}
	return false
}

// Sending orders what a thread has done before what any does after its next [Watcher.Received]. They stand for the
// synchronisation of native libraries, which cannot be seen.
func (w *Watcher) Sending(t *threads.Thread) { w.of(t).Send() }

// Received is the other half of [Watcher.Sending].
func (w *Watcher) Received(t *threads.Thread) { w.of(t).Receive() }
