//go:build !amd64

package threads

import "github.com/weft-jvm/weft/core"

// prefetch is only a hint, which these ports go without.
func prefetch(_, _ *Thread, _ int, _ core.Addr, _ int) {}
