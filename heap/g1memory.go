package heap

import "slices"

// mostPrefaulted bounds the memory that is asked for on the strength of a prediction.
const mostPrefaulted = 32 * mb

func (g *garbageFirst) shrink(pause) {
	g.releaseRegions(g.config.MinSize/g.regions.bytes(), len(g.regions.all))
}

func (g *garbageFirst) touchedRegions() (n int) {
	for i := range g.regions.all {
		if g.regions.all[i].touched {
			n++
		}
	}
	return n
}

// releaseRegions returns the memory of at most some free regions, the highest first, until only keep cost any.
func (g *garbageFirst) releaseRegions(keep, most int) {
	touched := g.touchedRegions()
	for i := len(g.regions.all) - 1; i >= 0 && touched > keep && most > 0; i-- {
		if r := &g.regions.all[i]; r.kind == freeRegion && r.touched && release(g.Memory, g.regions.extent(r)) {
			r.touched, touched, most = false, touched-1, most-1
		}
	}
}

// prefaultRegions asks for the pages of the regions that the next pause will copy into, which are the lowest that eden
// leaves free. The highest comes first, so that the program and the helper do not meet.
func (g *garbageFirst) prefaultRegions() {
	if g.collections() == 0 {
		return
	}
	copies := int(2 * g.policy.survival.value() * float64(g.edenTarget))
	if g.isMixing() {
		copies += int(g.policy.aim / g.policy.cost.value() / g.policy.regionSize)
	}
	wanted := min(g.edenTarget+min(copies, g.edenTarget+mostPrefaulted/g.regions.bytes()), g.maxRegions()-g.regions.inUse)
	var fresh []space
	for i := g.regions.lowestFree; wanted > 0 && i < cap(g.regions.all); i++ {
		if r := g.regions.at(i); r.kind == freeRegion {
			if wanted--; !r.touched {
				r.touched, fresh = true, append(fresh, g.regions.extent(r))
			}
		}
	}
	slices.Reverse(fresh)
	g.prefault(fresh...)
}
