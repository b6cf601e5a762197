package threads

// Relax idles for a few tens of nanoseconds, leaving the core to its other hardware thread.
func Relax()
