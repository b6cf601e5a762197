//go:build !arm64

package jmm

import "sync/atomic"

// barrier orders all accesses, as an atomic exchange does on every 64-bit port of Go but arm64.
func barrier() {
	var word atomic.Uint32
	word.Swap(0)
}
