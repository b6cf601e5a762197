package sockets

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// bindAddressLayout tells the library how to write a struct sockaddr itself.
func bindAddressLayout(c *native.Class) {
	var v4 unix.RawSockaddrInet4
	var v6 unix.RawSockaddrInet6
	posix.Constants(c, map[string]int{
		"AFINET":             unix.AF_INET,
		"AFINET6":            unix.AF_INET6,
		"sizeofSockAddr4":    unix.SizeofSockaddrInet4,
		"sizeofSockAddr6":    unix.SizeofSockaddrInet6,
		"sizeofFamily":       int(unsafe.Sizeof(v4.Family)),
		"offsetFamily":       int(unsafe.Offsetof(v4.Family)),
		"offsetSin4Port":     int(unsafe.Offsetof(v4.Port)),
		"offsetSin4Addr":     int(unsafe.Offsetof(v4.Addr)),
		"offsetSin6Port":     int(unsafe.Offsetof(v6.Port)),
		"offsetSin6Addr":     int(unsafe.Offsetof(v6.Addr)),
		"offsetSin6ScopeId":  int(unsafe.Offsetof(v6.Scope_id)),
		"offsetSin6FlowInfo": int(unsafe.Offsetof(v6.Flowinfo)),
	})
}

// bindEventLayout tells the library how to read a struct epoll_event.
func bindEventLayout(c *native.Class) {
	var layout unix.EpollEvent
	posix.Constants(c, map[string]int{
		"eventSize":    int(unsafe.Sizeof(layout)),
		"eventsOffset": int(unsafe.Offsetof(layout.Events)),
		"dataOffset":   int(unsafe.Offsetof(layout.Fd)),
	})
}
