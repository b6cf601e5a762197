//go:build !amd64

package monitor

// relax idles for a few tens of nanoseconds.
//
//go:noinline
func relax() {
	for range 64 {
	}
}
