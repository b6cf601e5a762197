//go:build !amd64

package threads

const hasCycles = false

func cycles() ticks { return 0 }
