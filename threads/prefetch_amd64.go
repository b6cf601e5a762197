package threads

import "github.com/weft-jvm/weft/core"

// prefetch asks for all of one thread, the first line of another, and an image.
//
//go:noescape
func prefetch(whole, first *Thread, threadSize int, image core.Addr, imageSize int)
