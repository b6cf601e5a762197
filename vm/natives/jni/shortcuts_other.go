//go:build !amd64

package jni

import "github.com/weft-jvm/weft/core"

func shortcut(string) core.Addr { return 0 }
