package heapreport

import "github.com/weft-jvm/weft/core"

// Layout is how the VM that wrote a dump sized its objects, in bytes.
type Layout struct {
	Header    int `json:"header"`
	Reference int `json:"reference"`
}

// layouts has weft's and HotSpot's default first. The others are HotSpot's with a heap beyond 32 GB, with compact
// headers or 32 bits, with both, and with no compressed class pointers.
var layouts = [...]Layout{{12, 4}, {12, 8}, {8, 4}, {8, 8}, {16, 4}, {16, 8}}

// guessLayout makes up for a dump's holding no sizes. Ids are addresses, so the right layout is the one under
// which most objects end where the next begins.
func (g *graph) guessLayout() Layout {
	const samples = 20_000
	best, mostFits := layouts[0], 0
	for _, l := range layouts {
		fits := 0
		for n := 1; n+1 < len(g.objects); n += len(g.objects)/samples + 1 {
			if g.sizeOf(node(n), l) == uint64(g.ids.sorted[n+1]-g.ids.sorted[n]) {
				fits++
			}
		}
		if fits > mostFits {
			best, mostFits = l, fits
		}
	}
	return best
}

func (g *graph) sizeOf(n node, l Layout) uint64 {
	const lengthSize = 4
	c, length, size := g.classOf(n), int(g.objects[n].length), l.Header
	switch {
	case c.element == core.Reference:
		size = core.AlignUp(size+lengthSize, l.Reference) + (length-1)*l.Reference
	case c.isArray():
		size = core.AlignUp(size+lengthSize, c.element.Size()) + length*c.element.Size()
	default:
		size += c.primitives + len(c.references)*l.Reference
	}
	if g.objects[n].class == g.mirrors && g.mirrored[n] != nil {
		for _, f := range g.mirrored[n].Statics {
			if size += f.Kind.Size(); f.Kind == core.Reference {
				size += l.Reference - f.Kind.Size()
			}
		}
	}
	return uint64(core.AlignUp(size, 8))
}
