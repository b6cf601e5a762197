//go:build !amd64

package threads

// Relax idles for a few tens of nanoseconds.
//
//go:noinline
func Relax() {
	for range 64 {
	}
}
