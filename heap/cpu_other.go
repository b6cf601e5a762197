//go:build !amd64 && !arm64

package heap

import (
	"sync/atomic"

	"github.com/weft-jvm/weft/core"
)

// publish orders a new object's header and zeros before the store that shares it. On Go's other
// 64-bit ports an atomic exchange is a full barrier.
func publish() {
	var word atomic.Uint32
	word.Swap(0)
}

// prefetch is only a hint, which these ports go without.
func prefetch(core.Memory, []core.Ref) {}

func prefetchRun(core.Addr) {}
