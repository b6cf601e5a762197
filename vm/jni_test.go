//go:build amd64

package vm

import (
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
)

func TestEachVMHasItsOwnStateInALibrary(t *testing.T) {
	dir := t.TempDir()
	library := filepath.Join(dir, "libcounter.so")
	require.NoError(t, javatest.Compile(dir, "testdata/jni/Counter.java"))
	require.NoError(t, javatest.CompileC(library, "testdata/jni/counter.c"))
	for _, round := range []string{"at once", "after those have closed"} {
		t.Run(round, func(t *testing.T) {
			var running sync.WaitGroup
			for range 2 {
				vm := embed(t, nil, "-Xint", "-cp", dir, "Counter", library)
				running.Go(func() { vm.expect(t, 0, "(?m)^200\n$") })
			}
			running.Wait()
		})
	}
}
