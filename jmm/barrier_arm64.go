package jmm

// barrier orders all accesses. Go's atomic operations do not here: they order only one way each.
func barrier()
