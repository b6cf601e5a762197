package code

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

func TestEvaluateAtTheEdges(t *testing.T) {
	i, j, f, d := core.IntSlot, core.LongSlot, core.FloatSlot, core.DoubleSlot
	nan, infinity, minusZero := math.NaN(), math.Inf(1), math.Copysign(0, -1)
	for _, c := range []struct {
		op         Op
		x, y, want core.Slot
	}{
		{bc.Iadd, i(math.MaxInt32), i(1), i(math.MinInt32)},
		{bc.Isub, i(0), i(1), i(-1)},
		{bc.Ineg, i(math.MinInt32), 0, i(math.MinInt32)},
		{bc.Idiv, i(math.MinInt32), i(-1), i(math.MinInt32)},
		{bc.Irem, i(math.MinInt32), i(-1), 0},
		{bc.Ldiv, j(math.MinInt64), j(-1), j(math.MinInt64)},
		{bc.Lrem, j(math.MinInt64), j(-1), 0},
		{bc.Idiv, i(-7), i(2), i(-3)},
		{bc.Irem, i(-7), i(2), i(-1)},
		{bc.Ishl, i(3), i(-1), i(math.MinInt32)},
		{bc.Ishr, i(-8), i(33), i(-4)},
		{bc.Iushr, i(-1), i(28), i(15)},
		{bc.Iushr, i(-1), i(32), i(-1)},
		{bc.Lshl, j(1), i(96), j(1 << 32)},
		{bc.Lushr, j(-1), i(-1), j(1)},
		{bc.Lcmp, j(math.MinInt64), j(1), i(-1)},

		{bc.Fneg, f(0), 0, f(float32(minusZero))},
		{bc.Dadd, d(minusZero), d(0), d(0)},
		{bc.Ddiv, d(1), d(minusZero), d(-infinity)},
		{bc.Fadd, f(1 << 24), f(1), f(1 << 24)},
		{bc.Drem, d(-4), d(2), d(minusZero)},
		{bc.Drem, d(-5.5), d(infinity), d(-5.5)},
		{bc.Drem, d(0x1p1023), d(3), d(2)},
		{bc.Frem, f(5.5), f(-2), f(1.5)},
		{bc.Dcmpl, d(minusZero), d(0), 0},
		{bc.Dcmpl, d(nan), d(0), i(-1)},
		{bc.Dcmpg, d(0), d(nan), i(1)},
		{bc.Fcmpl, f(1), f(float32(nan)), i(-1)},
		{bc.Fcmpg, f(float32(nan)), f(1), i(1)},

		{bc.D2i, d(nan), 0, 0},
		{bc.D2i, d(1 << 31), 0, i(math.MaxInt32)},
		{bc.D2i, d(-1e10), 0, i(math.MinInt32)},
		{bc.D2i, d(-1.9), 0, i(-1)},
		{bc.F2i, f(float32(infinity)), 0, i(math.MaxInt32)},
		{bc.D2l, d(1 << 63), 0, j(math.MaxInt64)},
		{bc.D2l, d(1<<63 - 1024), 0, j(1<<63 - 1024)},
		{bc.F2l, f(-1e30), 0, j(math.MinInt64)},
		{bc.D2f, d(1e300), 0, f(float32(infinity))},
		{bc.L2f, j(1<<60 + 1<<36 + 1), 0, f(1<<60 + 1<<37)}, // rounding first to a double would go down
		{bc.I2l, i(-1), 0, j(-1)},
		{bc.L2i, j(-1), 0, i(-1)},
		{bc.I2b, i(0x180), 0, i(-128)},
		{bc.I2c, i(-1), 0, i(0xffff)},
		{bc.I2s, i(0x18000), 0, i(math.MinInt16)},
	} {
		assert.Equal(t, c.want, Evaluate(c.op, c.x, c.y), "%v of %#x and %#x", c.op, c.x, c.y)
	}
	assert.True(t, math.IsNaN(Evaluate(bc.Drem, d(1), d(0)).Double()))
	assert.True(t, math.IsNaN(Evaluate(bc.Drem, d(infinity), d(2)).Double()))
}
