package jmm

// Epoch is a moment in the life of one thread: the thread's index in every [Clock], and its time there.
// Times start at one, so every clock covers the zero Epoch.
type Epoch struct{ Thread, Time uint32 }

// Clock is a vector clock: for each thread, the latest of its times that happens before some point.
// The zero Clock knows of nothing.
type Clock []uint32

// At returns the time of a thread.
func (c Clock) At(thread uint32) uint32 {
	if int(thread) < len(c) {
		return c[thread]
	}
	return 0
}

// Covers reports whether e happens before the clock's point.
func (c Clock) Covers(e Epoch) bool { return e.Time <= c.At(e.Thread) }

// Raise makes the clock cover e.
func (c *Clock) Raise(e Epoch) {
	c.extend(int(e.Thread) + 1)
	(*c)[e.Thread] = max((*c)[e.Thread], e.Time)
}

// Join makes the clock cover all that other does.
func (c *Clock) Join(other Clock) {
	c.extend(len(other))
	own := (*c)[:len(other)]
	for i, time := range other {
		own[i] = max(own[i], time)
	}
}

// Set makes the clock a copy of other, in its own storage.
func (c *Clock) Set(other Clock) { *c = append((*c)[:0], other...) }

func (c *Clock) extend(n int) {
	if missing := n - len(*c); missing > 0 {
		*c = append(*c, make(Clock, missing)...)
	}
}
