package zlib

const (
	maxMatch = 258
	// maxItemBits is the longest match: two codes and their extra bits.
	maxItemBits = 2*maxCodeBits + 5 + 13
)

// codedBlock decodes literals and matches, with care for every bit and byte where decodeFast declines.
func (z *Inflater) codedBlock() outcome {
	for {
		if z.remaining == 0 {
			z.decodeFast()
		}
		if z.remaining > 0 {
			if z.distance > z.wrote+z.window.size() {
				return z.fail("invalid distance too far back")
			}
			if z.copyMatch(); z.remaining > 0 {
				return halted
			}
			continue
		}

		z.need(maxItemBits)
		e := z.codes.length(z.next)
		used := e.codeBits() + e.extraBits()
		switch {
		case used > z.held:
			return starved
		case e&unassigned != 0:
			return z.fail("invalid literal/length code")
		case e&endOfBlock != 0:
			z.take(used)
			return z.endBlock()
		case e&literal != 0:
			if z.wrote == len(z.out) {
				return halted
			}
			z.out[z.wrote] = byte(e.value())
			z.wrote++
			z.take(used)
			continue
		}
		d := z.codes.distance(z.next >> used)
		switch {
		case used+d.codeBits()+d.extraBits() > z.held:
			return starved
		case d&unassigned != 0:
			return z.fail("invalid distance code")
		}
		z.take(e.codeBits())
		z.remaining = e.value() + z.take(e.extraBits())
		z.take(d.codeBits())
		z.distance = d.value() + z.take(d.extraBits())
	}
}

// copyMatch writes as much of the pending match as fits.
func (z *Inflater) copyMatch() {
	start := z.wrote
	out := z.out[:min(len(z.out), start+z.remaining)]
	if back := z.distance - start; back > 0 {
		z.wrote += copy(out[start:], z.window.last(back))
	}
	for from := z.wrote - z.distance; z.wrote < len(out); {
		z.wrote += copy(out[z.wrote:], out[from:z.wrote])
	}
	z.remaining -= z.wrote - start
}

// decodeFast runs while a word of input and some room are left. It stops before the end of the
// block or a bad code, and leaves pending a match that does not lie wholly within the output.
func (z *Inflater) decodeFast() {
	in, out, c := z.in, z.out, z.codes
	next, held, read, wrote := z.next, z.held, z.read, z.wrote
	for read+8 <= len(in) && wrote+2 <= len(out) {
		// Fill up to at least 56 bits. The surplus bits are the stream's own, so they may be added twice.
		next |= littleEndian.Uint64(in[read:]) << (held & 63)
		read += int(63-held) >> 3
		held |= 56

		e := c.length(next)
		if e&literal != 0 {
			out[wrote] = byte(e.value())
			wrote++
			next, held = next>>e.codeBits(), held-e.codeBits()
			if e = c.length(next); e&literal != 0 {
				out[wrote] = byte(e.value())
				wrote++
				next, held = next>>e.codeBits(), held-e.codeBits()
			}
			continue
		}
		rest := next >> e.codeBits()
		length := e.plusExtra(rest)
		rest >>= e.extraBits()
		d := c.distance(rest)
		if (e|d)&(endOfBlock|unassigned) != 0 {
			break
		}
		rest >>= d.codeBits()
		distance := d.plusExtra(rest)
		next = rest >> d.extraBits()
		held -= e.codeBits() + e.extraBits() + d.codeBits() + d.extraBits()

		if distance > wrote || length > len(out)-wrote || length > max(distance, 16) {
			z.remaining, z.distance = length, distance
			break
		}
		to, from := out[wrote:][:length], out[wrote-distance:][:length]
		wrote += length
		switch {
		case length < 4 || distance < length:
			for i := range to {
				to[i] = from[i]
			}
		case length <= 8:
			*(*[4]byte)(to), *(*[4]byte)(to[length-4:]) = [4]byte(from), [4]byte(from[length-4:])
		case length <= 16:
			*(*[8]byte)(to), *(*[8]byte)(to[length-8:]) = [8]byte(from), [8]byte(from[length-8:])
		default:
			copy(to, from)
		}
	}
	z.next, z.held, z.read, z.wrote = next&(1<<held-1), held, read, wrote
}

// window keeps the latest output of earlier calls. It grows on demand, and slides once it holds
// twice what a match can reach.
type window struct{ bytes []byte }

func (w *window) clear()            { w.bytes = w.bytes[:0] }
func (w *window) size() int         { return len(w.bytes) }
func (w *window) last(n int) []byte { return w.bytes[len(w.bytes)-n:] }

func (w *window) add(output []byte) {
	output = output[max(len(output)-windowSize, 0):]
	if len(w.bytes)+len(output) > 2*windowSize {
		w.bytes = append(w.bytes[:0], w.last(windowSize-len(output))...)
	}
	w.bytes = append(w.bytes, output...)
}
