package lang

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/vm/native"
)

// observedArraycopy is System.arraycopy in a VM that has an observer.
func observedArraycopy(e native.Env, args []core.Slot) (core.Slot, error) {
	count := args[4].Int()
	from := jmm.Range{Object: core.HandleAt(core.RefIn(&args[0])), Start: args[1].Int(), Count: count}
	to := jmm.Range{Object: core.HandleAt(core.RefIn(&args[2])), Start: args[3].Int(), Count: count}
	fits := func(r jmm.Range) bool {
		return !r.Object.IsNull() && e.ClassOf(r.Object).IsArray() && r.Start >= 0 && int(r.Start)+int(count) <= e.Length(r.Object)
	}
	if count > 0 && fits(from) && fits(to) && e.ClassOf(from.Object).Element == e.ClassOf(to.Object).Element {
		if err := e.Observer.Copying(e.Thread, from, to); err != nil {
			return 0, err
		}
	}
	return arraycopy(e, args)
}

// observeClone tells the observer, if there is one, that an object is about to be cloned.
func observeClone(e native.Env, object core.Handle) error {
	if e.Observer == nil {
		return nil
	}
	from := jmm.Range{Object: object}
	if e.ClassOf(object).IsArray() {
		from.Count = int32(e.Length(object))
	}
	return e.Observer.Copying(e.Thread, from, jmm.Range{})
}

// observeEnd tells the observer, if there is one, that e's thread is about to cease being alive.
func (p *threadPeers) observeEnd(e native.Env) {
	if e.Observer != nil {
		this := objectOf(e.Thread)
		status, holder := p.status.locate(e, this)
		e.Observer.Publishing(e.Thread, holder, status.Record(e, e.NewHandle(holder)))
		e.Observer.Publishing(e.Thread, e.Object, p.key.Record(e, this))
	}
}
