package sim

import (
	"slices"
	"time"

	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/threads"
)

const (
	// turnPasses is after how many passes of loops the running thread is made to give way, so that none starves.
	turnPasses = 1000
	// What a synchronising access and a jump of the clock take from the budget.
	pointSteps, jumpSteps = 10, 1000
	// stepNanos is the virtual time of a step.
	stepNanos = 2

	// longestStall is the longest timeout that loose timing overruns. A longer one is taken for a guard
	// against a hang; a sleep is overrun whatever its length.
	longestStall = time.Second
	// outsidePatience is how long a run waits for I/O when nothing else can happen.
	outsidePatience = 5 * time.Second
)

// state is what keeps a thread from running.
type state uint8

const (
	ready    state = iota
	entering       // a monitor
	waiting        // in a monitor's wait set
	awaiting       // in package threads: parked, asleep, or waiting for I/O or for a class
	spinning       // in a loop that cannot end before something changes
	ended
)

// hindrance describes a thread's state.
type hindrance struct {
	state state
	lock  *lock
	wait  threads.Wait
	// deadline counts while the thread is waiting or awaiting. Loose timing may overrun it if stalls is set.
	deadline threads.Deadline
	stalls   bool
	// company says that another thread could run when the wait began.
	company bool
	// spunAt is the count of changes at which the thread was found to spin.
	spunAt uint64
}

func (h *hindrance) isTimed() bool {
	return (h.state == waiting || h.state == awaiting) && h.deadline != threads.Never
}

func (w *Worker) canRun(a *actor) bool {
	switch a.state {
	case ready:
		return true
	case entering:
		return a.lock.owner == nil
	case waiting:
		return int64(a.deadline) <= w.now || a.interruptedInWait
	case awaiting:
		return int64(a.deadline) <= w.now || a.wait.Over()
	case spinning:
		return a.spunAt != w.changes
	default:
		return false
	}
}

// arrive notes that a thread has reached an instruction at which something may be decided.
func (w *Worker) arrive(a *actor, s *site) {
	a.Site = s.id
	a.site, a.place = s, schedule.Place{Thread: a.id, Site: s.id, Visit: s.visit(w.sites.run, a.index)}
}

// propose returns the value for a decision at the thread's place, up to most. Zero is the default.
func (w *Worker) propose(a *actor, kind schedule.Kind, most int) int {
	if w.guide == nil {
		return w.plan.Policy.Decide(kind, most)
	}
	return min(int(w.guide[schedule.Decision{Place: a.place, Kind: kind}]), most)
}

// decide is propose for a decision that always takes effect.
func (w *Worker) decide(a *actor, kind schedule.Kind, most int) int {
	value := w.propose(a, kind, most)
	if value != 0 {
		w.record(a, kind, uint32(value))
	}
	return value
}

func (w *Worker) record(a *actor, kind schedule.Kind, value uint32) {
	w.departures = append(w.departures, schedule.Departure{Decision: schedule.Decision{Place: a.place, Kind: kind}, Value: value})
	if w.guide != nil && w.plan.Policy != nil && len(w.departures) >= len(w.guide) {
		w.guide = nil
	}
}

// spend charges steps to the run, and ends it if its budget is gone.
func (w *Worker) spend(steps int) error {
	w.now += int64(steps) * stepNanos
	if w.steps += steps; w.steps > w.plan.Budget {
		w.giveUp()
	} else if w.canceled.Load() {
		w.stop(Canceled)
	}
	if w.verdict != 0 {
		return threads.ErrAbandoned
	}
	return nil
}

// synchronize lets other threads run before the running one acts on a target.
func (w *Worker) synchronize(a *actor, s *site, target uint64) error {
	w.arrive(a, s)
	if err := w.spend(pointSteps); err != nil {
		return err
	}
	return w.offer(a, target)
}

// offer is synchronize for a thread that has arrived, and costs no time.
func (w *Worker) offer(a *actor, target uint64) error {
	if a.site.bookkeeping && w.guide == nil && w.plan.Policy.Coarse {
		return nil
	}
	a.Target = target
	return w.pass(a, w.choose(a, false))
}

// yield lets other threads run because the running one may be waiting for them.
func (w *Worker) yield(a *actor) error {
	a.Target = 0
	return w.pass(a, w.choose(a, true))
}

// block suspends the running thread until what hinders it is over.
func (w *Worker) block(a *actor, h hindrance) error {
	if w.verdict != 0 {
		return threads.ErrAbandoned
	}
	if h.state != spinning {
		w.changes++
	}
	h.company = h.stalls && w.anyOther(a, w.canRun)
	a.hindrance = h
	w.noteBlocking(a)
	w.arrive(a, w.sites.blocking(a.site))
	err := w.pass(a, w.choose(a, false))
	if a.state != spinning {
		w.changes++
	}
	w.reliedOnTime = w.reliedOnTime || h.company && int64(h.deadline) <= w.now
	w.noteWaking(a)
	a.hindrance = hindrance{}
	return err
}

func (w *Worker) anyOther(a *actor, test func(*actor) bool) bool {
	return slices.ContainsFunc(w.live, func(other *actor) bool { return other != a && test(other) })
}

// pass hands the processor from the running thread to next, which is nil if the run is over.
func (w *Worker) pass(a, next *actor) error {
	switch next {
	case nil:
		return threads.ErrAbandoned
	case a:
		return nil
	default:
		w.next, a.changesBefore, w.solo = next, hasPaused, false
		return a.thread.Blocking(a.carrier.pause)
	}
}

// choose returns the thread that goes on after a, or nil if the run is over.
func (w *Worker) choose(a *actor, yielding bool) *actor {
	for w.findEnabled(); len(w.enabled) == 0; w.findEnabled() {
		if w.idle(); w.verdict != 0 {
			return nil
		}
	}
	if sleeper := w.stall(a); sleeper != nil {
		return sleeper
	}
	if len(w.enabled) == 1 {
		if w.guide == nil && w.enabled[0] != a {
			w.plan.Policy.TakesOver(&w.enabled[0].Contender)
		}
		return w.enabled[0]
	}
	w.choices++
	current := slices.Index(w.enabled, a)
	usual := current
	if current < 0 || yielding {
		usual = max(0, slices.IndexFunc(w.enabled, func(other *actor) bool { return other.index > a.index }))
	}
	chosen := usual
	if w.guide == nil {
		w.contenders = w.contenders[:0]
		for _, other := range w.enabled {
			other.Site = other.site.id
			w.contenders = append(w.contenders, &other.Contender)
		}
		if yielding {
			w.plan.Policy.Yield(&a.Contender)
		}
		chosen = w.plan.Policy.Pick(w.contenders, current)
	} else if id, found := w.guide[schedule.Decision{Place: a.place, Kind: schedule.Switch}]; found {
		if i := slices.IndexFunc(w.enabled, func(other *actor) bool { return other.id == schedule.ThreadID(id) }); i >= 0 {
			chosen = i
		}
	}
	if chosen != usual {
		w.record(a, schedule.Switch, uint32(w.enabled[chosen].id))
		if usual == current {
			w.preemptions++
			w.tell(a, Preemption, "is preempted")
		}
	}
	return w.enabled[chosen]
}

func (w *Worker) findEnabled() {
	w.enabled = w.enabled[:0]
	for _, a := range w.live {
		if w.canRun(a) {
			w.enabled = append(w.enabled, a)
		}
	}
}

// nextSleeper returns the thread whose deadline is the next to come, or nil.
func (w *Worker) nextSleeper() (first *actor) {
	for _, a := range w.live {
		if a.isTimed() && !w.canRun(a) && (first == nil || a.deadline < first.deadline) {
			first = a
		}
	}
	return first
}

// stall may hold up every thread that could run until the next deadline. It returns whose that was, or nil.
func (w *Worker) stall(a *actor) *actor {
	if !w.plan.Loose {
		return nil
	}
	sleeper := w.nextSleeper()
	if sleeper == nil || !sleeper.stalls || w.decide(a, schedule.Stall, 1) == 0 {
		return nil
	}
	for _, other := range w.enabled {
		if w.plan.Policy != nil {
			w.plan.Policy.Demote(&other.Contender)
		}
		w.tell(other, Stall, "is held up for %v", time.Duration(int64(sleeper.deadline)-w.now).Round(time.Millisecond))
	}
	w.now = int64(sleeper.deadline)
	return sleeper
}

// idle lets time pass while no thread can run. If none ever will, it ends the run.
func (w *Worker) idle() {
	sleeper := w.nextSleeper()
	switch {
	case slices.ContainsFunc(w.live, func(a *actor) bool { return a.state == awaiting && a.wait.ForIO() }):
		w.awaitOutside(sleeper)
	case sleeper == nil:
		w.reportHang()
	case !w.reportLockCycle() && !w.reportBehindTimers():
		_ = w.spend(jumpSteps) // the caller looks at the verdict
		w.now = max(w.now, int64(sleeper.deadline))
		if w.jumps++; w.jumps%stickyJumps == 0 {
			w.unstick()
		}
	}
}

// awaitOutside lets time pass at its real rate, since I/O is pending, until some thread can run.
func (w *Worker) awaitOutside(sleeper *actor) {
	const interval = 20 * time.Microsecond
	start, from := time.Now(), w.now
	for !slices.ContainsFunc(w.live, w.canRun) && w.spend(0) == nil {
		waited := time.Since(start)
		if sleeper == nil && waited > outsidePatience {
			w.giveUp()
		}
		time.Sleep(min(interval+waited/8, 10*time.Millisecond))
		w.now = from + int64(time.Since(start))
	}
}
