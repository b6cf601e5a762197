//go:build !race

// The race detector makes Go's frames larger, and its allocations more.

package vm

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParkedThreadNeedsNoGoStack(t *testing.T) {
	const count = 2000
	vm := embed(t, nil, "-cp", compileEmbedded(t), "Embedded", "park", strconv.Itoa(count))
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	vm.expect(t, 0, "^$")
	runtime.ReadMemStats(&after)
	assert.Less(t, (int(after.StackInuse)-int(before.StackInuse))/count, 512)
}

func TestStackTracesAllocateNothingInGo(t *testing.T) {
	const count = 100_000
	classes := compileEmbedded(t)
	allocations := func(throwables int) int {
		vm := embed(t, nil, "-Xint", "-cp", classes, "Embedded", "throw", strconv.Itoa(throwables))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		vm.expect(t, 0, "^$")
		runtime.ReadMemStats(&after)
		return int(after.Mallocs - before.Mallocs)
	}
	assert.Less(t, allocations(count)-allocations(1), count/10)
}
