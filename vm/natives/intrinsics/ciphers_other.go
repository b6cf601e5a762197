//go:build !amd64

package intrinsics

import "github.com/weft-jvm/weft/vm/native"

// registerCiphers leaves AES to its bytecode.
func registerCiphers(*native.Registry) {}
