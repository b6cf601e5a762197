package jni

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// The commonest functions only read or free, and are answered without entering Go.

// What shortcuts_amd64.s takes from other packages.
const (
	lending  = threads.Lending    //nolint:unused
	refScale = 1 << core.RefShift //nolint:unused
)

var checkException, freeCopy, readUint8, readInt8, readUint16, readInt16, readInt32, readInt64 core.Addr

// shortcut returns the code that stands in for a function, or zero.
func shortcut(name string) core.Addr {
	return map[string]core.Addr{
		"ReleaseStringChars": freeCopy, "ReleaseStringUTFChars": freeCopy, "ReleaseStringCritical": freeCopy,
		"ExceptionCheck": checkException, "GetBooleanField": readUint8, "GetByteField": readInt8, "GetCharField": readUint16,
		"GetShortField": readInt16, "GetIntField": readInt32, "GetFloatField": readInt32, "GetLongField": readInt64, "GetDoubleField": readInt64,
	}[name]
}
