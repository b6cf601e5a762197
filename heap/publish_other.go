//go:build !amd64 && !arm64

package heap

import "sync/atomic"

// publish orders a new object's header and zeros before the store that shares it. On Go's other
// 64-bit ports an atomic exchange is a full barrier.
func publish() {
	var word atomic.Uint32
	word.Swap(0)
}
