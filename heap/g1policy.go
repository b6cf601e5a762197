package heap

import (
	"math"
	"time"
)

// estimate follows a quantity, and errs on the high side.
type estimate struct{ mean, deviation float64 }

func (e *estimate) add(sample float64) {
	const weight = 0.3
	e.deviation += weight * (math.Abs(sample-e.mean) - e.deviation)
	e.mean += weight * (sample - e.mean)
}

func (e *estimate) value() float64 { return e.mean + e.deviation }

// pausePolicy predicts how long G1's pauses take.
type pausePolicy struct {
	// aim is the length that a pause is planned for, in nanoseconds. It is well below the goal, which is a
	// maximum: the machine and the program can always make a pause longer than predicted.
	aim float64
	// cost is the nanoseconds for a unit of harvest.work. edenWork is the units for a region of eden, and
	// survival how much of one is copied.
	cost, edenWork, survival estimate
	regionSize               float64

	// tenuredAtStart is the size of the old generation when the last cycle began, and growth how much
	// it grew until memory came back.
	tenuredAtStart int
	growth         estimate
	measured       bool
}

const (
	aimPercent = 40
	// mixedEdenPart is the part of a mixed collection that eden gets.
	mixedEdenPart = 3
	// reservePercent of the heap is left free for mispredictions.
	reservePercent = 10
	// initialInitiatingPercent is how full the heap gets before the first cycle.
	initialInitiatingPercent = 45
)

func newPausePolicy(c *Config) pausePolicy {
	size := float64(c.RegionSize)
	return pausePolicy{
		aim: float64(c.PauseGoal / time.Nanosecond * aimPercent / 100), regionSize: size,
		cost: estimate{mean: 1}, edenWork: estimate{mean: size / 2}, survival: estimate{mean: 0.5},
	}
}

// workOf is what evacuating an old region takes.
func workOf(r *region) int { return bytesIn(r.live) + len(r.remembered)*cardWork }

// learn takes in a pause that evacuated some regions of eden, and old ones that remembered some cards.
func (p *pausePolicy) learn(result *harvest, eden, remembered int) {
	const tellingWork = 256 * kb // less is lost in the fixed cost of a pause
	if result.work >= tellingWork {
		p.cost.add(float64(result.took) / float64(result.work))
	}
	if eden > 0 {
		p.edenWork.add(float64(max(result.work-result.copiedOld-remembered*cardWork, 0)) / float64(eden))
		p.survival.add(float64(result.copied-result.copiedOld) / p.regionSize / float64(eden))
	}
}

// noteGrowth is told the size of the old generation at the end of a cycle.
func (p *pausePolicy) noteGrowth(tenured int) {
	growth := float64(max(tenured-p.tenuredAtStart, 0))
	if !p.measured {
		p.growth.mean, p.measured = growth, true
	}
	p.growth.add(growth)
}

// edenRegions is the most that a pause has time for.
func (p *pausePolicy) edenRegions(mixed bool) int {
	regions := p.aim / max(p.cost.value()*p.edenWork.value(), 1)
	if mixed {
		regions /= mixedEdenPart
	}
	return int(min(math.Round(regions), math.MaxInt32))
}

// chooseOld takes the candidates that fit in a pause beside some regions of eden, and at least one.
func (g *garbageFirst) chooseOld(eden int) []*region {
	p, young := &g.policy, g.regions.count[edenRegion]+g.regions.count[survivorRegion]
	work, room, n := p.aim/p.cost.value()-float64(eden)*p.edenWork.value(), (g.maxRegions()-g.regions.inUse-young/2)*g.regions.bytes(), 0
	if g.config.CollectEvery > 0 {
		work = float64(workOf(g.candidates[0]))
	}
	for ; n < len(g.candidates) && g.canEvacuate(young+n+1); n++ {
		r := g.candidates[n]
		if work, room = work-float64(workOf(r)), room-bytesIn(r.live); n > 0 && (work < 0 || room < 0) {
			break
		}
	}
	chosen := g.candidates[:n]
	if g.candidates = g.candidates[n:]; n == 0 {
		g.dropCandidates()
	}
	return chosen
}

// initiatingSize is how large the old generation may be when a cycle begins, if that is to end before the heap is full.
func (g *garbageFirst) initiatingSize() int {
	most := g.config.MaxSize
	switch {
	case g.config.InitiatingPercent != nil:
		return most / 100 * *g.config.InitiatingPercent
	case !g.policy.measured:
		return most / 100 * initialInitiatingPercent
	default:
		return most - most/100*reservePercent - g.edenTarget*g.regions.bytes() - int(g.policy.growth.mean)
	}
}

// isCycleDue also ends the mixed collections if they free less than is promoted, and the heap is filling.
func (g *garbageFirst) isCycleDue(p pause, request int) bool {
	tenured := g.tenuredBytes()
	if g.isLarge(request) {
		tenured += request
	}
	if g.isMixing() {
		return tenured > max(g.initiatingSize(), g.sizing.live+g.config.MaxSize/100*wastePercent)
	}
	tenured -= g.newHumongous * g.regions.bytes() // this pause may free them
	return tenured > g.sizing.live && tenured > min(g.initiatingSize(), g.sizing.oldLimit) || g.sizing.isThriftDue(tenured, p.now())
}

// afterOld follows a cycle, the last of its mixed collections, or a full collection.
func (g *garbageFirst) afterOld() {
	g.sizing.afterOld(g.tenuredBytes())
	g.keep = g.sizing.oldLimit
	if g.now()-g.sizing.lastOld > thriftCost*g.sizing.oldCost/2 {
		g.keep = min(g.keep, g.sizing.thriftLimit())
	}
}

// resize ends a collection. Eden is as large as throughput asks, and as the pause goal and the free regions allow.
func (g *garbageFirst) resize() {
	const releasedAtOnce = 32 * mb
	size := g.regions.bytes()
	g.limit = g.usableRegions()
	target := min(g.sizing.eden()/size, max(g.policy.edenRegions(g.isMixing()), g.config.edenShare(g.config.MinYoungSize)/size))
	g.edenTarget = max(min(target, int(float64(g.limit-g.regions.inUse)/(1+g.policy.survival.value()))), 1)
	g.survivorTarget = (g.edenTarget + g.config.SurvivorRatio - 1) / g.config.SurvivorRatio
	keep := max(g.keep, g.tenuredBytes()) + 3*g.sizing.young/2
	g.releaseRegions(min(max(keep, g.config.MinSize), g.config.MaxSize)/size, max(releasedAtOnce/size, 1))
	g.prefaultRegions()
}
