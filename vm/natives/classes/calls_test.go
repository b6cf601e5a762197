package classes

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft-jvm/weft/core"
)

// The programs in cmd/weft/testdata compare the natives themselves with HotSpot's.

func TestWideningFollowsTheLanguage(t *testing.T) {
	allowed := map[core.Kind]string{
		core.Boolean: "Z", core.Byte: "BSIJFD", core.Short: "SIJFD", core.Char: "CIJFD",
		core.Int: "IJFD", core.Long: "JFD", core.Float: "FD", core.Double: "D", core.Void: "",
	}
	minusOne := map[core.Kind]core.Slot{core.Int: core.IntSlot(-1), core.Long: core.LongSlot(-1), core.Float: core.FloatSlot(-1), core.Double: core.DoubleSlot(-1)}
	for from, targets := range allowed {
		for to := core.Boolean; to <= core.Long; to++ {
			got, err := widen(minusOne[from.Widened()], from, to)
			if assert.Equal(t, strings.ContainsRune(targets, rune(to.Letter())), err == nil, "%v to %v", from, to); err == nil {
				assert.Equal(t, minusOne[to.Widened()], got, "%v to %v", from, to)
			}
		}
	}
}
