package threads

const hasCycles = true

// cycles reads the processor's time-stamp counter, in a third of the time that the clock takes.
func cycles() ticks
