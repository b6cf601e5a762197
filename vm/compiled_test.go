package vm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/internal/javatest"
)

func TestInvalidationReachesRunningThreads(t *testing.T) {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/Invalidated.java"))
	vm := embed(t, nil, "-Xbatch", "-XX:+VerifyCompiler", "-Xmn1m", "-cp", classes, "Invalidated")
	vm.expect(t, 0, `^\[0, 0, 0, 0\]\n$`)
	if vm.compiler != nil {
		assert.GreaterOrEqual(t, vm.compiler.Stats().Invalidated, 4)
	}
}

// Both tiers leave out null checks on the strength of this.
func TestNullReadsAsZerosAfterCollections(t *testing.T) {
	vm := embed(t, nil, "-Xmx16m", "-Xmn1m", "-cp", compileEmbedded(t), "Embedded", "count")
	vm.expect(t, 0, "^800000\n$")
	memory := vm.parts.Arena.Memory
	assert.Zero(t, *core.At[uint64](memory.Object(core.Null) + core.MarkOffset))
	assert.Zero(t, memory.ClassIDOf(core.Null))
	assert.Zero(t, memory.Length(core.Null))
}

func TestBiasedLocksOfCompiledFramesAreFoundWhenNeeded(t *testing.T) {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/BiasedFrames.java"))
	for _, extra := range []string{"-XX:+VerifyCompiler", "-XX:+DeoptimizeALot"} {
		embed(t, nil, "-Xbatch", "-XX:CompileThreshold=200", "-XX:BiasedLockingBulkRevokeThreshold=1000000", "-Xmn1m", extra,
			"-cp", classes, "BiasedFrames").expect(t, 0, "^done\n$")
	}
}
