package heap

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/weft-jvm/weft/core"
)

const (
	kb = 1 << 10
	mb = 1 << 20
	gb = 1 << 30
)

// Config sizes a heap, in bytes. A zero field asks for the default.
type Config struct {
	// InitialSize (-Xms) is how far the heap fills before its first full collection.
	InitialSize int
	// MaxSize (-Xmx) bounds all objects together.
	MaxSize int
	// YoungSize (-Xmn) is the default of both MinYoungSize (-XX:NewSize) and MaxYoungSize
	// (-XX:MaxNewSize), between which eden and the two survivor spaces adapt.
	YoungSize, MinYoungSize, MaxYoungSize int
	// InitialPercent and MaxPercent are the shares of the machine's memory that InitialSize and MaxSize
	// default to.
	InitialPercent, MaxPercent float64

	// ImageSize is the length of an [Image]'s Objects, which the caller maps at ImageStart, private and
	// writable, after [New]. They are immortal: they never move or die, and do not count toward MaxSize.
	// The caller keeps their classes from being unloaded. ImageTables is read in place, and aligned to eight.
	ImageSize   int
	ImageTables []byte

	// Verify checks the heap before and after every collection, and panics if it is corrupt.
	Verify bool
	// CollectEvery, if positive, sends every allocation down the slow path and collects before each
	// n-th one.
	CollectEvery int
	// Log, if not nil, gets a line for each collection.
	Log io.Writer
}

const (
	smallestMax     = 2 * mb
	smallestInitial = 1 * mb
	smallestYoung   = 64 * kb
	// largestMax leaves room for a young generation within a Ref's reach.
	largestMax = 31 * gb
	// reach is what MaxSize and MaxYoungSize share, less the padding between spaces.
	reach = core.MaxHeapSize - 8*hugePageSize

	defaultInitialPercent, defaultMaxPercent = 100.0 / 64, 25

	defaultMaxCeiling = 30 * gb
	// A small machine gives half of its memory to the heap, up to smallMachineMax.
	smallMachineMax = 126 * mb
	defaultMinYoung = 20 * mb
	defaultMaxYoung = 960 * mb
)

// WithDefaults fills in what c leaves out, as HotSpot would on this machine, and refuses sizes that
// contradict each other.
func (c Config) WithDefaults() (Config, error) {
	if c.MaxSize != 0 && c.InitialSize != 0 {
		return c.withDefaults(0)
	}
	memory, err := AvailableMemory()
	if err != nil {
		return c, err
	}
	return c.withDefaults(memory)
}

func (c Config) withDefaults(memory int) (Config, error) {
	c.MinYoungSize, c.MaxYoungSize = cmp.Or(c.MinYoungSize, c.YoungSize), cmp.Or(c.MaxYoungSize, c.YoungSize)
	percent := func(given, standard float64) int { return int(float64(memory) * cmp.Or(given, standard) / 100) }
	if c.MaxSize == 0 {
		share := min(max(percent(c.MaxPercent, defaultMaxPercent), min(memory/2, smallMachineMax)), defaultMaxCeiling)
		c.MaxSize = core.AlignUp(max(share, c.InitialSize, c.MinYoungSize, c.MaxYoungSize), hugePageSize)
	}
	if c.InitialSize == 0 {
		c.InitialSize = min(core.AlignUp(max(percent(c.InitialPercent, defaultInitialPercent), 8*mb), hugePageSize), c.MaxSize)
	}
	if c.MaxYoungSize == 0 {
		c.MaxYoungSize = max(min(c.MaxSize/3, defaultMaxYoung), c.MinYoungSize)
	}
	if c.MinYoungSize == 0 {
		c.MinYoungSize = min(defaultMinYoung, c.MaxYoungSize)
	}
	return c, c.check()
}

func (c Config) check() error {
	switch {
	case min(c.InitialSize, c.MaxSize, c.MinYoungSize, c.MaxYoungSize, c.CollectEvery, c.ImageSize) < 0:
		return errors.New("a heap setting is negative")
	case c.MaxSize < smallestMax:
		return fmt.Errorf("too small maximum heap: %s is below %s", sizeText(c.MaxSize), sizeText(smallestMax))
	case c.InitialSize < smallestInitial:
		return fmt.Errorf("too small initial heap: %s is below %s", sizeText(c.InitialSize), sizeText(smallestInitial))
	case c.MinYoungSize < smallestYoung:
		return fmt.Errorf("too small young generation: %s is below %s", sizeText(c.MinYoungSize), sizeText(smallestYoung))
	case c.InitialSize > c.MaxSize:
		return exceeds("initial heap size", c.InitialSize, "maximum heap size", c.MaxSize)
	case c.MaxSize > largestMax:
		return exceeds("maximum heap size", c.MaxSize, "reach of 32-bit references", largestMax)
	case c.MinYoungSize > c.MaxYoungSize:
		return exceeds("initial young generation size", c.MinYoungSize, "maximum young generation size", c.MaxYoungSize)
	case c.MaxYoungSize > c.MaxSize:
		return exceeds("young generation size", c.MaxYoungSize, "maximum heap size", c.MaxSize)
	case c.MaxYoungSize > reach-c.MaxSize-c.ImageSize:
		return exceeds("young generation size", c.MaxYoungSize, "room that 32-bit references leave beside the heap", reach-c.MaxSize-c.ImageSize)
	}
	return nil
}

func exceeds(what string, size int, bound string, limit int) error {
	return fmt.Errorf("%s set to a larger value than the %s: %s is above %s", what, bound, sizeText(size), sizeText(limit))
}

// sizeText writes a size as an option would.
func sizeText(n int) string {
	unit := 0
	for units := len("KMG"); unit < units && n != 0 && n%kb == 0; unit++ {
		n /= kb
	}
	return fmt.Sprintf("%d%s", n, [...]string{"", "K", "M", "G"}[unit])
}

// Span is the address space that the heap needs, for [core.NewArena]. c must have its defaults.
func (c Config) Span() int { return c.regions().end }

// regions gives the start of each part of the heap, in bytes from its base.
type regions struct {
	eden, liveBits, destinations, starts, end int
	survivors                                 [2]int
}

func (c Config) regions() (r regions) {
	take := func(size int) int {
		start := r.end
		r.end += core.AlignUp(size, hugePageSize)
		return start
	}
	take(ImageStart + c.ImageSize + c.MaxSize)
	r.eden = take(edenShare(c.MaxYoungSize))
	r.survivors = [2]int{take(survivorShare(c.MaxYoungSize)), take(survivorShare(c.MaxYoungSize))}
	blocks := r.end / blockSize
	r.liveBits, r.destinations = take(blocks*8), take(blocks*refSize)
	r.starts = take(r.eden >> core.CardShift * refSize)
	return r
}

// The young generation is eight parts eden and one part for each survivor space.
func survivorShare(young int) int { return young / 10 &^ (cacheLine - 1) }
func edenShare(young int) int     { return 8 * survivorShare(young) }
