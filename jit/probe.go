package jit

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/threads"
)

// probe hands the race detector what a probe's fast path has declined.
func (c *Compiler) probe(t *threads.Thread, s *site, cell, tagAndObject core.Slot) {
	prober := c.machine.Observer().(race.Prober)
	prober.Probe(t, race.Probe(s.detail), core.Ref(tagAndObject), core.At[race.Cell](core.Addr(cell)), race.Tag(tagAndObject>>32))
}
