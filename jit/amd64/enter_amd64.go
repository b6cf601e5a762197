package amd64

import "github.com/weft-jvm/weft/core"

// Available reports whether this build can run the code that the package generates.
const Available = true

// Run switches to the thread's Java stack and calls the routine at start, which is [Stubs.Call] or
// [Stubs.Resume]. Whenever compiled code leaves for Go, Run asks the server where to go on. It returns
// true when the oldest frame has returned, with the result in Block.Args[0], and false if the server
// had no answer.
//
//go:noescape
func Run(block *core.Block, memory core.Memory, start core.Addr, server *Server) (returned bool)

// serve is called by Run.
//
//nolint:unused // only assembly calls it
func serve(s *Server) core.Addr { return s.Serve() }
