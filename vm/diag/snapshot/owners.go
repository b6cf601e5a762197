package snapshot

import (
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

// RecordOwnerSites makes each lock of java.util.concurrent remember where its owner took it, for
// [Snapshot.SynchronizerSite]. It is called before the VM boots.
func RecordOwnerSites(r *native.Registry) {
	r.Loader.RecordOwnerSites()
	r.Class(loader.OwnableName, func(c *native.Class) {
		owner := native.FieldOf[core.Ref](loader.OwnableName, "exclusiveOwnerThread")
		site := native.FieldOf[int64](loader.OwnableName, loader.OwnerSiteField)
		searches := sync.Pool{New: func() any { return newCallerSearch() }}
		native.Proc2(c, "setExclusiveOwnerThread", func(e native.Env, this, thread core.Handle) error {
			if owner.Set(e, this, thread.Ref()); !thread.IsNull() {
				search := searches.Get().(*callerSearch)
				search.locks, search.found = nil, 0
				e.Machine.Stack(e.Thread)(search.visit)
				site.Set(e, this, search.found)
				searches.Put(search)
			}
			return nil
		})
	})
}

// callerSearch finds the newest activation outside the package of the locks, which is that of the very
// newest. It is pooled because a closure that walks compiled frames would be allocated for each lock.
type callerSearch struct {
	visit func(interp.Activation) bool
	locks *core.Package
	found int64 // the method's id, then the bci
}

func newCallerSearch() *callerSearch {
	s := new(callerSearch)
	s.visit = func(a interp.Activation) bool {
		if in := a.Method.Class.Get().Package.Get(); s.locks == nil {
			s.locks = in
		} else if in != s.locks && !a.Method.Is(core.HiddenFrame) {
			s.found = int64(a.Method.ID())<<32 | int64(uint32(a.BCI))
		}
		return s.found == 0
	}
	return s
}

// SynchronizerSite returns where the owner of a synchronizer took it, if that has been recorded.
func (s *Snapshot) SynchronizerSite(object core.Ref) Site {
	packed := s.Heap.Int(object, loader.OwnableName, loader.OwnerSiteField)
	if packed == 0 {
		return Site{}
	}
	return Site{s.parts.Arena.Method(core.MethodID(packed >> 32)), int(int32(packed))}
}
