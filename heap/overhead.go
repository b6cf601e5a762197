package heap

import "time"

// overhead finds a program that does little but collect, in a heap that stays nearly full. The limits are
// HotSpot's.
type overhead struct {
	lastEnd time.Duration
	streak  int
}

const (
	overheadTimePercent = 98
	overheadFreePercent = 2
	overheadStreak      = 5
)

func isNearlyFull(used int, c *Config) bool {
	return c.MaxSize-used < c.MaxSize/100*overheadFreePercent
}

// exceeded is told of each full collection that an allocation causes.
func (o *overhead) exceeded(start, end time.Duration, used int, c *Config) bool {
	busy := (end-start)*100 > (end-o.lastEnd)*overheadTimePercent
	if o.lastEnd, o.streak = end, o.streak+1; !busy || !isNearlyFull(used, c) || c.NoOverheadLimit || c.Repeatable {
		o.streak = 0
	}
	if o.streak < overheadStreak {
		return false
	}
	o.streak = 0
	return true
}
