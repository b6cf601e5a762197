//go:build !amd64

package amd64

import "github.com/weft-jvm/weft/core"

// Available reports whether this build can run the code that the package generates.
const Available = false

// Run is never called on this processor.
func Run(*core.Block, core.Memory, core.Addr, *Server) bool { panic("x86-64 code cannot run here") }

// CatchFaults has nothing to catch on this processor.
func CatchFaults() error { return nil }
