package heap

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
)

const (
	kb = 1 << 10
	mb = 1 << 20
	gb = 1 << 30
)

// Config chooses a collector and sizes its heap, in bytes. A zero field asks for the default.
type Config struct {
	Collector Collector
	// Workers run in a pause, and ConcurrentWorkers mark beside the program. Their defaults follow from Cores.
	Workers, ConcurrentWorkers, Cores int

	// MinSize is the memory that the heap never tries to give back.
	MinSize int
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
	// Memory, unless zero, stands for the machine's.
	Memory int

	// NewRatio is the old generation's size over the young one's, and SurvivorRatio eden's over a survivor space's.
	NewRatio, SurvivorRatio int
	// An object is promoted at MaxTenuringAge, or sooner if the survivor space is fuller than TargetSurvivorPercent.
	MaxTenuringAge        *int
	TargetSurvivorPercent int
	// PretenureSize is the size above which an object goes straight to the old generation.
	PretenureSize int

	// TLABSize is that of a thread's first allocation buffer. Unless FixedTLAB is set, later ones grow as far as
	// TLABWastePercent of eden allows.
	TLABSize, TLABWastePercent int
	NoTLAB, FixedTLAB          bool

	// The young generation grows until the program has TimeRatio times as long as young collections do, unless
	// a pause then passes PauseGoal. Only G1 has a goal by default.
	TimeRatio        int
	PauseGoal        time.Duration
	NoAdaptiveSizing bool
	// Repeatable lets no decision depend on the clock.
	Repeatable bool
	// IdleDelay is how long the process must be idle before the heap gives memory back. Zero is never.
	IdleDelay time.Duration
	// NoOverheadLimit lets a nearly full heap collect for ever. NameOverheadLimit has the error say why it does not.
	NoOverheadLimit, NameOverheadLimit bool

	// InitiatingPercent is how full the old generation is under CMS, or the heap under G1, when a cycle begins.
	InitiatingPercent *int
	// Under CMS, SweepsBeforeCompaction full collections only sweep before one compacts, and with
	// NoCompactionAtFull all do. One that leaves too little room compacts anyway.
	SweepsBeforeCompaction int
	NoCompactionAtFull     bool
	// RegionSize is G1's, a power of two.
	RegionSize int

	// Verify checks the heap before and after every collection, and panics if it is corrupt.
	Verify bool
	// CollectEvery, if positive, sends every allocation down the slow path and collects before each
	// n-th one.
	CollectEvery int
	// Log may be nil.
	Log *logging.Logger

	// soloBatches lets a test have helpers join small jobs.
	soloBatches int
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
	defaultMaxYoung = 896 * mb
	// pacedMinYoung takes the place of defaultMinYoung where there is a goal for pauses.
	pacedMinYoung = 5 * mb

	// defaultTenuringAge is below MaxAge because what has survived this often rarely dies soon.
	defaultTenuringAge = 6
	defaultTimeRatio   = 24
	defaultPauseGoal   = 200 * time.Millisecond
	// defaultInitiatingPercent is CMS's.
	defaultInitiatingPercent = 75

	smallestRegion, largestRegion = granuleWords << core.RefShift, 32 * mb
)

// WithDefaults fills in what c leaves out, as HotSpot would on this machine, and refuses sizes that
// contradict each other.
func (c Config) WithDefaults() (Config, error) {
	if c.MaxSize != 0 && c.InitialSize != 0 || c.Memory != 0 {
		return c.withDefaults(c.Memory)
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
	c.chooseCollector()
	c.sizeYoung()
	return c, c.check()
}

func (c *Config) chooseCollector() {
	c.Collector = cmp.Or(c.Collector, defaultCollector)
	if c.Collector == Serial {
		c.Workers = 1
	}
	cores := cmp.Or(c.Cores, runtime.NumCPU())
	// HotSpot's rule: beyond eight cores, five workers for every eight.
	c.Workers = cmp.Or(c.Workers, min(cores, 8+(cores-8)*5/8))
	c.ConcurrentWorkers = cmp.Or(c.ConcurrentWorkers, max((c.Workers+2)/4, 1))
	c.soloBatches = cmp.Or(c.soloBatches, soloBatches)
	c.TimeRatio = cmp.Or(c.TimeRatio, defaultTimeRatio)
	if c.Collector == G1 {
		c.PauseGoal = cmp.Or(c.PauseGoal, defaultPauseGoal)
		// About 2048 regions, as on HotSpot. A heap that would have very few gets smaller ones.
		region := min(max(1<<bits.Len(uint(max(c.MaxSize/2048-1, 0))), mb), largestRegion)
		if c.MaxSize < 64*mb {
			region = smallestRegion
		}
		c.RegionSize = cmp.Or(c.RegionSize, region)
	}
}

func (c *Config) sizeYoung() {
	c.SurvivorRatio, c.TargetSurvivorPercent = cmp.Or(c.SurvivorRatio, 8), cmp.Or(c.TargetSurvivorPercent, 50)
	c.MaxTenuringAge = cmp.Or(c.MaxTenuringAge, new(defaultTenuringAge))
	c.TLABSize, c.TLABWastePercent = cmp.Or(c.TLABSize, smallestTLAB), cmp.Or(c.TLABWastePercent, 1)
	least, most := defaultMinYoung, min(c.MaxSize/3, defaultMaxYoung)
	if c.PauseGoal > 0 {
		least = pacedMinYoung
	}
	if c.NewRatio > 0 {
		most = max(min(c.MaxSize/(c.NewRatio+1), reach-c.MaxSize), smallestYoung)
	}
	if c.NewRatio > 0 || c.NoAdaptiveSizing {
		least = max(c.InitialSize/(cmp.Or(c.NewRatio, 2)+1), smallestYoung)
	}
	c.MaxYoungSize = cmp.Or(c.MaxYoungSize, max(most, c.MinYoungSize))
	c.MinYoungSize = cmp.Or(c.MinYoungSize, min(least, c.MaxYoungSize))
}

func (c *Config) hasFixedYoung() bool { return c.MinYoungSize == c.MaxYoungSize || c.NoAdaptiveSizing }

func (c Config) check() error {
	switch {
	case min(c.InitialSize, c.MaxSize, c.MinYoungSize, c.MaxYoungSize, c.CollectEvery) < 0:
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
	case c.MaxYoungSize > reach-c.MaxSize:
		return exceeds("young generation size", c.MaxYoungSize, "room that 32-bit references leave beside the heap", reach-c.MaxSize)
	case c.edenShare(c.MinYoungSize) < 2*largestInTLAB:
		return fmt.Errorf("a survivor ratio of %d is too large for a young generation of %s", c.SurvivorRatio, sizeText(c.MinYoungSize))
	case c.Collector != G1:
		return nil
	case c.RegionSize&(c.RegionSize-1) != 0 || c.RegionSize < smallestRegion || c.RegionSize > largestRegion:
		return fmt.Errorf("the region size %s is not a power of two from %s to %s", sizeText(c.RegionSize), sizeText(smallestRegion), sizeText(largestRegion))
	case c.MaxSize < 8*c.RegionSize:
		return fmt.Errorf("a heap of %s is too small for regions of %s: it needs eight", sizeText(c.MaxSize), sizeText(c.RegionSize))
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
