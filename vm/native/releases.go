package native

import (
	"slices"
	"strings"
)

// move says that some natives of a later release are those that JDK 17 has in another place.
type move struct {
	class, methods, former string
	// suffixed says that the methods have also gained a final 0.
	suffixed bool
}

const fileDispatcher = "sun/nio/ch/FileDispatcherImpl"

var moves = [...]move{
	{"java/lang/Object", "wait0", "", true},
	{"java/lang/Thread", "yield0", "", true},
	{"java/io/FileDescriptor", "sync0", "", true},
	{"java/io/RandomAccessFile", "length0 readBytes0 setLength0 writeBytes0", "", true},
	{"java/io/UnixFileSystem", `checkAccess0 createDirectory0 createFileExclusively0 getLastModifiedTime0 getLength0 getSpace0
		list0 setLastModifiedTime0 setPermission0 setReadOnly0`, "", true},
	{"sun/nio/ch/NativeThread", "current0 signal0", "", true},
	{"sun/nio/fs/UnixNativeDispatcher", "fchmod0 fchown0 fstat0 futimens0 futimes0 read0 readdir0 write0", "", true},

	{"java/lang/ref/PhantomReference", "clear0", "java/lang/ref/Reference", false},
	{"java/net/InetAddress", "isIPv6Supported", "java/net/InetAddressImplFactory", false},
	{"jdk/internal/io/JdkConsoleImpl", "echo", "java/io/Console", false},
	{"jdk/internal/loader/NativeLibrary", "findEntry0", "jdk/internal/loader/NativeLibraries", false},
	{"jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor", "invoke0", "jdk/internal/reflect/NativeMethodAccessorImpl", false},
	{"jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor", "newInstance0", "jdk/internal/reflect/NativeConstructorAccessorImpl", false},
	{"sun/nio/ch/DatagramDispatcher", "dup0", fileDispatcher, false},
	{"sun/nio/ch/SocketDispatcher", "write0 writev0", fileDispatcher, false},
	{"sun/nio/ch/UnixDispatcher", "close0 init preClose0", fileDispatcher, false},
	{"sun/nio/ch/UnixFileDispatcherImpl", `closeIntFD force0 lock0 pread0 pwrite0 read0 readv0 release0 seek0 setDirect0 size0
		truncate0 write0 writev0`, fileDispatcher, false},
	{"sun/nio/ch/UnixFileDispatcherImpl", "unmap0", "sun/nio/ch/FileChannelImpl", false},
}

// formerly returns the class and name under which a method is bound.
func formerly(class, method string) (string, string) {
	for _, m := range moves {
		if m.class != class || !slices.Contains(strings.Fields(m.methods), method) {
			continue
		}
		if m.suffixed {
			return class, strings.TrimSuffix(method, "0")
		}
		return m.former, method
	}
	return class, method
}
