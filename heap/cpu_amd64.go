package heap

import "github.com/weft-jvm/weft/core"

// publish has nothing to do where stores become visible in program order.
func publish() {}

// prefetch starts to load the headers of some objects.
//
//go:noescape
func prefetch(m core.Memory, objects []core.Ref)

// prefetchRun starts to load prefetchRunBytes from an address, which need not be mapped.
func prefetchRun(from core.Addr)
