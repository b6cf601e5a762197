//go:build !amd64 || nojni

package foreign

import (
	"errors"

	"github.com/weft-jvm/weft/core"
)

// Unavailable is empty, or says why this build cannot call C.
const Unavailable = "weft calls native libraries only on x86-64, and not if it was built with the tag nojni"

const callbackRoutine = 0

// No library can be opened, so nothing else is reached.

func dlopen(string, bool) (Library, error) { return 0, errors.New(Unavailable) }

// Invoke makes the call.
func (*Call) Invoke() { panic(Unavailable) }

func writeTrampoline([]byte) { panic(Unavailable) }

// Find returns the address of a symbol.
func (Library) Find(string) core.Addr { panic(Unavailable) }

// Close unloads the library.
func (Library) Close() { panic(Unavailable) }
