package lang

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// bindStopping binds Thread.stop, suspend and resume, which later releases no longer have. They take
// effect when the thread next enters a method or passes a loop; stop does also when a native returns.
func (p *threadPeers) bindStopping(c *native.Class) {
	native.Proc2(c, "stop0", p.stop)
	for name, suspended := range map[string]bool{"suspend0": true, "resume0": false} {
		native.Proc1(c, name, func(e native.Env, this core.Handle) error {
			switch t := p.find(e, this); {
			case t == nil || !e.Threads.Handshake(e.Thread, t, func() { t.SetSuspended(suspended) }):
			case t == e.Thread:
				return e.PollJava()
			case !suspended:
				t.Signal()
			}
			return nil
		})
	}
}

func (p *threadPeers) stop(e native.Env, this, throwable core.Handle) error {
	switch t := p.find(e, this); t {
	case e.Thread:
		return e.Throw(throwable)
	case nil:
		p.stillborn.Set(e, this, true)
	default:
		if e.Threads.Handshake(e.Thread, t, func() {
			t.ThrowLater(throwable.Ref())
			p.interrupted.Set(e, this, true) // as on HotSpot, to end a sleep or a wait
		}) {
			t.Interrupt()
			t.Signal()
		}
	}
	return nil
}

// wasStoppedEarly reports whether a thread was stopped before it was started. It then runs nothing.
func (p *threadPeers) wasStoppedEarly(t *threads.Thread) bool {
	return p.parts.JDK.Release == jdk.Release17 && p.stillborn.Get(p.env(t), objectOf(t))
}
