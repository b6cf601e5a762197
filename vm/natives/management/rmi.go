package management

import (
	"sync"
	"time"

	"github.com/weft-jvm/weft/vm/native"
)

// bindInspectionAge tells RMI how long an object may have gone without a full collection looking at it,
// which decides when RMI asks for one. The bound is the last moment that is known to precede one.
func (b *beans) bindInspectionAge(c *native.Class) {
	var lock sync.Mutex
	collections, asked, inspected := 0, b.started, b.started
	native.Func0(c, "maxObjectInspectionAge", func(e native.Env) (int64, error) {
		now := time.Now()
		count := e.Heap.Stats().FullCollections
		lock.Lock()
		defer lock.Unlock()
		if count != collections {
			collections, inspected = count, asked
		}
		asked = now
		return now.Sub(inspected).Milliseconds(), nil
	})
}
