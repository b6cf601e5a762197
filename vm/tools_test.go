package vm

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft-jvm/weft/jit"
)

// The table cannot import the parts, so it repeats their defaults.
func TestFlagsShowTheDefaultsThatThePartsUse(t *testing.T) {
	vm := embed(t, nil, "-version")
	locking := vm.parts.Monitors.Config()
	for name, want := range map[string]int{
		"CompileThreshold":                 jit.DefaultThreshold,
		"BiasedLockingBulkRebiasThreshold": locking.BulkRebiasThreshold,
		"BiasedLockingBulkRevokeThreshold": locking.BulkRevokeThreshold,
		"BiasedLockingDecayTime":           int(locking.BiasDecayTime.Milliseconds()),
		"PreBlockSpin":                     locking.SpinPauses,
		"MaxHeapSize":                      vm.parts.Heap.Stats().Max,
	} {
		setting, _ := vm.parts.Flags.Current().Setting(name)
		assert.Equal(t, strconv.Itoa(want), setting.Value, name)
	}
}
