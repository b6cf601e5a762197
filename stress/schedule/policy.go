package schedule

import (
	"math/rand/v2"
	"slices"
)

// Strategy is a way to choose the next thread.
type Strategy uint8

// The strategies.
const (
	// POS, partial order sampling, gives each pending event a random priority, and draws it again when
	// an event on the same object has run.
	POS Strategy = iota
	// PCT, probabilistic concurrency testing, gives each thread a priority, and demotes the running one
	// at a few random steps.
	PCT
	// Walk leaves the running thread for a random one, with a fixed probability at each step.
	Walk
	// Sites gives each instruction a priority, whichever thread is at it. A crowd of threads that run the same
	// code then counts as one, and can be held at one instruction to the last of them. Some runs turn to it
	// once they have a crowd.
	Sites
)

// crowd is how many threads that could run make a crowd.
const crowd = 5

var rotation = [...]Strategy{POS, PCT, POS, Walk, POS, PCT, POS, PCT}

// Contender is what a policy keeps of a thread.
type Contender struct {
	// Target identifies the object of the thread's pending event, or is zero.
	Target uint64
	// Site is the instruction of that event.
	Site     SiteID
	priority int64
	// starved keeps the thread from running while any other can.
	starved bool
}

// Policy makes the decisions of one run.
type Policy struct {
	random   *rand.Rand
	strategy Strategy
	step     int
	// changes holds the steps at which PCT demotes, and stalls those from which a stall is due.
	changes, stalls []int
	// Coarse keeps threads from being preempted in the bookkeeping of java.lang, such as that of Thread.start.
	// Otherwise a thread that starts many others would hardly ever get to the last before the first has ended.
	Coarse bool
	// salt orders the instructions, in a run that may turn to [Sites].
	salt uint64
	// famine chooses the threads that starve. That lasts while patience does, which each demotion uses up: a
	// fair turn would otherwise keep a consumer from ever falling far behind its producers.
	famine   uint64
	patience int
	// lowest is below every priority.
	lowest int64

	// Each of these is the chance of its event, out of 256.
	preempt, stale, sticky, hoist, spurious int
	// staleLeft and spuriousLeft are how many more the run may have.
	staleLeft, spuriousLeft int
}

// calmRuns is how many runs come before the first spurious event, so that a bug that needs none is
// reported without one.
const calmRuns = 128

// NewPolicy returns the policy of the run with a number. steps is about how many steps a run has.
func NewPolicy(seed uint64, run, steps int) *Policy {
	r := rand.New(rand.NewPCG(mix(seed), mix(uint64(run)+1)))
	p := &Policy{random: r, strategy: rotation[r.IntN(len(rotation))], preempt: 128 >> r.IntN(6), Coarse: r.IntN(2) == 0}
	if salt := mix(mix(seed) + uint64(run)); salt%4 == 0 {
		p.salt = salt
	}
	if famine := mix(mix(seed) - uint64(run)); famine%5 == 0 {
		p.famine, p.patience = famine, 16<<(famine>>8%6)
	}
	for range 1 + r.IntN(3) {
		p.changes = append(p.changes, r.IntN(steps+1))
	}
	for range r.IntN(3) {
		p.stalls = append(p.stalls, r.IntN(steps+1))
	}
	slices.Sort(p.stalls)
	// Most loads should be fresh, or a run wanders off before it gets anywhere.
	switch p.stale, p.staleLeft = 128>>r.IntN(3), r.IntN(4); r.IntN(8) {
	case 0:
		p.stale, p.staleLeft = 128, 1000
	case 1:
		p.stale, p.staleLeft = 16, 1000
	case 2:
		p.sticky, p.staleLeft = 192, 1+r.IntN(3)
	}
	if r.IntN(4) == 0 {
		p.hoist = 128 >> (2 * r.IntN(2))
	}
	if run >= calmRuns && r.IntN(8) == 0 {
		p.spurious, p.spuriousLeft = 64, 2
	}
	return p
}

// Origin draws a [Schedule.Origin].
func (p *Policy) Origin() uint32 { return p.random.Uint32N(1 << 14) }

func (p *Policy) happens(chance int) bool { return chance > 0 && p.random.IntN(256) < chance }

// Admit gives a new thread its priority.
func (p *Policy) Admit(c *Contender) {
	p.famine = mix(p.famine)
	c.starved = p.patience > 0 && p.famine%3 == 0
	p.draw(c)
}

func (p *Policy) draw(c *Contender) { c.priority = p.random.Int64() }

// Demote puts a thread behind all others, because it waits for one of them.
func (p *Policy) Demote(c *Contender) {
	p.lowest--
	p.patience--
	c.priority = p.lowest
}

// Yield notes that a thread has offered its turn.
func (p *Policy) Yield(c *Contender) {
	if p.strategy == PCT || p.strategy == Sites || p.happens(128) {
		p.Demote(c)
	}
}

// Pick returns the index of the contender that runs next. current is that of the one that was running,
// or negative if it cannot go on.
func (p *Policy) Pick(enabled []*Contender, current int) int {
	if p.patience <= 0 {
		return p.pick(enabled, current)
	}
	fed := slices.DeleteFunc(slices.Clone(enabled), func(c *Contender) bool { return c.starved })
	if len(fed) == 0 {
		return p.pick(enabled, current)
	}
	if current >= 0 {
		current = slices.Index(fed, enabled[current])
	}
	return slices.Index(enabled, fed[p.pick(fed, current)])
}

// TakesOver notes that a thread runs because no other can. If it has starved until now, that may be over.
func (p *Policy) TakesOver(c *Contender) {
	c.starved = c.starved && p.happens(128)
}

func (p *Policy) pick(enabled []*Contender, current int) int {
	if p.step++; p.salt != 0 && len(enabled) >= crowd {
		p.strategy = Sites
	}
	switch {
	case p.strategy == Sites:
		return p.pickBySite(enabled)
	case p.strategy == Walk && current >= 0 && enabled[current].priority >= 0 && !p.happens(p.preempt):
		return current
	case p.strategy == Walk:
		next := p.random.IntN(len(enabled))
		p.draw(enabled[next])
		return next
	case p.strategy == PCT && current >= 0 && slices.Contains(p.changes, p.step):
		p.Demote(enabled[current])
	}
	next := 0
	for i, c := range enabled {
		if c.priority > enabled[next].priority {
			next = i
		}
	}
	if target := enabled[next].Target; p.strategy == POS {
		for i, c := range enabled {
			if i == next || target != 0 && c.Target == target {
				p.draw(c)
			}
		}
	}
	return next
}

// pickBySite leaves a demoted thread behind the others, and breaks ties by the threads' own priorities.
func (p *Policy) pickBySite(enabled []*Contender) int {
	rank := func(c *Contender) int64 {
		if c.priority < 0 {
			return c.priority
		}
		return int64(mix(p.salt+uint64(c.Site))>>33<<32) | c.priority>>31
	}
	next := 0
	for i, c := range enabled {
		if rank(c) > rank(enabled[next]) {
			next = i
		}
	}
	if enabled[next].priority < 0 {
		p.draw(enabled[next])
	}
	return next
}

// Decide returns the value of a decision other than a switch, from zero, the default, up to most.
func (p *Policy) Decide(kind Kind, most int) int {
	switch {
	case kind == Stale && p.staleLeft > 0 && p.happens(p.stale), kind == Sticky && p.staleLeft > 0 && p.happens(p.sticky):
		p.staleLeft--
		if p.happens(128) {
			return most
		}
		return 1 + p.random.IntN(most)
	case kind == Hoist && p.happens(p.hoist):
		return 1
	case kind == Notify, kind == Tear:
		return p.random.IntN(most + 1)
	case kind == Spurious && p.spuriousLeft > 0 && p.happens(p.spurious):
		p.spuriousLeft--
		return 1
	case kind == Stall && len(p.stalls) > 0 && p.step >= p.stalls[0]:
		p.stalls = p.stalls[1:]
		return 1
	default:
		return 0
	}
}
