package vm

import (
	"iter"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

// unbound gives the reason for each native method of java.base that weft does not supply, in any supported
// release. A pattern is a class, a dot and a method, as for [path.Match]. docs/compatibility.md tells users.
var unbound = []struct{ reason, patterns string }{
	{"only a class-data archive needs it, and the library is told that there is none",
		`java/lang/invoke/LambdaProxyClassArchive.* jdk/internal/misc/CDS.defineArchivedModules jdk/internal/misc/CDS.dump*
		jdk/internal/misc/CDS.logLambdaFormInvoker`},
	{"the library calls it only after an answer that weft never gives",
		`java/lang/invoke/MethodHandleNatives.copyOutBootstrapArguments jdk/internal/misc/Unsafe.writeback*
		sun/net/spi/DefaultProxySelector.getSystemProxies sun/nio/fs/UnixFileSystem.bufferedCopy0`},
	{"no public interface leads to it",
		`java/lang/invoke/MethodHandleNatives.getMembers jdk/internal/misc/Unsafe.getUncompressedObject sun/nio/ch/IOUtil.randomBytes`},
	{"the legacy sockets that -Djdk.net.usePlainSocketImpl selects, and SDP",
		`java/net/AbstractPlain*Impl.* java/net/Plain*Impl.* java/net/SocketCleanable.* java/net/Socket*putStream.* sun/net/sdp/SdpSupport.*`},
	{"it serves the linker of JDK 17's incubator module, or the one for processors that the library does not know",
		"jdk/internal/invoke/NativeEntryPoint.* jdk/internal/foreign/abi/fallback/*"},
	{"only continuations need it, and a virtual thread is a goroutine",
		`jdk/internal/vm/Continuation.* java/lang/VirtualThread.* java/lang/Thread.setCurrentThread
		java/lang/StackStreamFactory$AbstractStackWalker.setContinuation`},
	{"it recovers the scoped values that HotSpot drops at a stack overflow, and weft drops none", "java/lang/Thread.findScopedValueBindings"},
}

func TestEveryNativeOfJavaBaseIsBoundOrExplained(t *testing.T) {
	var natives, explained int
	var unexplained []string
	booted(t, func(vm embedded, e native.Env) {
		for m := range nativesOf(t, e, "java.base") {
			name := m.Class.Get().Name.Get().String() + "." + m.Name.Get().String()
			natives++
			switch {
			case vm.natives.Implements(m) || loader.IsPolymorphic(m): // which the loader links
			case isExplained(name):
				explained++
			default:
				unexplained = append(unexplained, m.String())
			}
		}
	})
	t.Logf("%d native methods, of which %d are unbound", natives, explained)
	assert.Greater(t, natives, 500)
	assert.Empty(t, strings.Join(slices.Sorted(slices.Values(unexplained)), "\n"), "neither bound nor explained")
}

func isExplained(method string) bool {
	for _, group := range unbound {
		for pattern := range strings.FieldsSeq(group.patterns) {
			if matches, _ := path.Match(pattern, method); matches {
				return true
			}
		}
	}
	return false
}

// nativesOf yields the native methods of one of the boot loader's modules.
func nativesOf(t *testing.T, e native.Env, module string) iter.Seq[*core.Method] {
	return func(yield func(*core.Method) bool) {
		for resource := range e.Loader.Image().Names() {
			file, inModule := strings.CutPrefix(resource, "/"+module+"/")
			name, isClass := strings.CutSuffix(file, ".class")
			if !inModule || !isClass || name == "module-info" {
				continue
			}
			class, err := e.Loader.BootClass(e.Thread, name)
			if !assert.NoError(t, err, name) {
				return
			}
			for methods, i := class.Methods.All(), 0; i < len(methods); i++ {
				if methods[i].Access.Has(core.AccNative) && !yield(&methods[i]) {
					return
				}
			}
		}
	}
}
