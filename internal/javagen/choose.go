package javagen

import (
	"math"
	"math/rand/v2"

	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
)

// chooser makes the generator's decisions. Any sequence of draws gives a valid program, and a draw of
// zero takes the first and plainest alternative, so rapid can shrink by dropping and zeroing draws.
type chooser struct {
	t *rapid.T
	// salt spreads rapid's draws, which favour small numbers, over the alternatives.
	salt uint64
	// drawn is every draw so far, and replay those that are to be made again.
	drawn, replay []uint64
}

var draws = rapid.Uint64()

// below chooses a number in [0, n).
func (c *chooser) below(n int) int {
	var draw uint64
	if len(c.replay) > 0 {
		draw, c.replay = c.replay[0], c.replay[1:]
	} else {
		draw = draws.Draw(c.t, "choice")
	}
	if c.drawn = append(c.drawn, draw); draw == 0 {
		return 0
	}
	return int(rand.NewPCG(c.salt, draw).Uint64() % uint64(n))
}

func (c *chooser) between(low, high int) int { return low + c.below(high-low+1) }

func (c *chooser) percent(chance int) bool { return c.below(100) >= 100-chance }

func among[T any](c *chooser, choices ...T) T { return choices[c.below(len(choices))] }

// option is an alternative and its share of the choices. One of weight zero is never taken.
type option struct {
	weight int
	take   func()
}

func (c *chooser) oneOf(options ...option) {
	total := 0
	for _, o := range options {
		total += o.weight
	}
	choice := c.below(total)
	for _, o := range options {
		if choice -= o.weight; choice < 0 {
			o.take()
			return
		}
	}
}

func when(possible bool, weight int) int {
	if possible {
		return weight
	}
	return 0
}

// several calls emit a number of times, in such a way that rapid can drop any one call.
func (c *chooser) several(least, most int, emit func()) {
	outer := c.t
	rapid.SliceOfN(rapid.Custom(func(t *rapid.T) bool {
		c.t = t
		emit()
		return true
	}), least, most).Draw(outer, "several")
	c.t = outer
}

var floatingEdges = []float64{
	0, 1, -1, 0.5, -0.5, 1.5, 2, 2.5, 0.1, 3, 1024, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1),
	1 << 24, 1<<24 + 1, 1<<31 - 1, 1 << 31, -1 << 31, -1<<31 - 1, 1 << 53, 1 << 63, -1 << 63,
	math.MaxFloat32, math.SmallestNonzeroFloat32, math.MaxFloat64, math.SmallestNonzeroFloat64, 0x1p-1022, 0x1p1023,
}

// number chooses a value, often one at which arithmetic or an encoding changes its ways.
func (c *chooser) number(kind core.Kind) core.Slot {
	if kind.IsFloating() {
		x := among(c, floatingEdges...)
		if c.percent(50) {
			x = float64(c.between(-1000, 1000)) / 7
		}
		if kind == core.Float {
			return core.FloatSlot(float32(x))
		}
		return core.DoubleSlot(x)
	}
	var n int64
	c.oneOf(
		option{5, func() { n = int64(c.below(10)) }},
		option{2, func() { n = int64(c.between(-3, 66)) }},
		option{2, func() { n = among[int64](c, 1, -1)<<c.below(8*kind.Size()) + among[int64](c, 0, -1, 1) }},
		option{2, func() { n = among[int64](c, 1, -1)<<among(c, 7, 8, 15, 16, 31, 32, 63) + among[int64](c, 0, -1) }},
		option{1, func() { n = int64(c.below(math.MaxInt64)) * 3 }},
	)
	if kind == core.Long {
		return core.LongSlot(n)
	}
	return core.IntSlot(int32(n))
}
