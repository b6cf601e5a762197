package zlib

// AdlerStart is the Adler-32 checksum of no bytes.
const AdlerStart = 1

// Adler extends an Adler-32 checksum, which hash/adler32 cannot do from a bare sum.
func Adler(sum uint32, data []byte) uint32 {
	const (
		modulus = 65521
		// The sums of a run of this length cannot overflow.
		run = 1 << 20
	)
	low, high := uint64(sum&0xffff), uint64(sum>>16)
	for len(data) > 0 {
		part := data[:min(len(data), run)]
		data = data[len(part):]
		for ; len(part) >= 8; part = part[8:] {
			// Each product adds up four 16-bit lanes, with the weights in its factor, in its top lane.
			word := littleEndian.Uint64(part)
			even, odd := word&0x00ff00ff00ff00ff, word>>8&0x00ff00ff00ff00ff
			high += 8*low + (even*0x0008000600040002+odd*0x0007000500030001)>>48
			low += (even + odd) * 0x0001000100010001 >> 48
		}
		for _, b := range part {
			low += uint64(b)
			high += low
		}
		low, high = low%modulus, high%modulus
	}
	return uint32(high<<16 | low)
}
