//go:build !race

package vm

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

// TestNativesOfLaterReleases runs on each JDK in WEFT_TEST_JDKS. Outside java.base it looks at the classes
// that weft serves at all, where a release may have added or changed a native.
func TestNativesOfLaterReleases(t *testing.T) {
	lackedOn17 := unboundInServedClasses(t)
	for _, home := range filepath.SplitList(os.Getenv("WEFT_TEST_JDKS")) {
		t.Setenv("JAVA_HOME", home)
		TestEveryNativeOfJavaBaseIsBoundOrExplained(t)
		var lost []string
		for method := range unboundInServedClasses(t) {
			if !lackedOn17[method] {
				lost = append(lost, method)
			}
		}
		assert.Empty(t, lost, home)
	}
}

func unboundInServedClasses(t *testing.T) map[string]bool {
	unbound, seen := map[string]bool{}, map[string]bool{}
	booted(t, func(vm embedded, e native.Env) {
		for name := range vm.natives.Bindings() {
			if seen[name] {
				continue
			}
			seen[name] = true
			class, err := jdkClass(e, name)
			if err != nil { // the release has no such class
				e.Pending = core.Null
				continue
			}
			for methods, i := class.Methods.All(), 0; i < len(methods); i++ {
				m := &methods[i]
				if m.Access.Has(core.AccNative) && !vm.natives.Implements(m) && !loader.IsPolymorphic(m) &&
					!isExplained(name+"."+m.Name.Get().String()) {
					unbound[m.String()] = true
				}
			}
		}
	})
	return unbound
}
