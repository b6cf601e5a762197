package heap

import "github.com/weft-jvm/weft/core"

// publish orders a new object's header and zeros before the store that shares it.
func publish()

// prefetch starts to load the headers of some objects.
//
//go:noescape
func prefetch(m core.Memory, objects []core.Ref)
