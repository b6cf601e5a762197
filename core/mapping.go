package core

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Mapping is a range of zeroed, private address space that costs memory only where it is touched.
type Mapping struct {
	Start Addr
	Size  int
}

// PageSize is the granule in which mappings are laid out. The kernel's pages may be larger, up to 64 KB.
const PageSize = 4096

// Map reserves size bytes that can be read and written.
func Map(size int) (Mapping, error) {
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return Mapping{}, fmt.Errorf("cannot reserve %d MB of address space: %w", size>>20, err)
	}
	return Mapping{Start: Addr(start), Size: size}, nil
}

// Bytes views the whole range, for madvise and mprotect.
func (m Mapping) Bytes() []byte { return SliceAt[byte](m.Start, m.Size) }

// Release gives the kernel the memory of the whole pages within the range, and returns those, which now
// read as zeros.
func (m Mapping) Release() Mapping {
	page := Addr(unix.Getpagesize())
	start, end := AlignUp(m.Start, page), (m.Start+Addr(m.Size))&^(page-1)
	if start >= end || unix.Madvise(SliceAt[byte](start, int(end-start)), unix.MADV_DONTNEED) != nil {
		return Mapping{Start: m.Start}
	}
	return Mapping{start, int(end - start)}
}

// Unmap gives the range back. Nothing may touch it afterwards.
func (m Mapping) Unmap() error {
	if _, _, errno := unix.Syscall(unix.SYS_MUNMAP, uintptr(m.Start), uintptr(m.Size), 0); errno != 0 {
		return fmt.Errorf("munmap: %w", errno)
	}
	return nil
}

// AlignUp rounds n up to a multiple of unit, a power of two.
func AlignUp[T ~int | ~int32 | ~int64 | ~uint32 | ~uint64 | ~uintptr](n, unit T) T {
	return (n + unit - 1) &^ (unit - 1)
}
