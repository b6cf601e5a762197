package sim

import (
	"cmp"
	"iter"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// run is the state that each run starts afresh.
type run struct {
	plan Plan
	// guide holds the departures of the schedule that is being replayed, and is nil once the policy decides.
	guide      map[schedule.Decision]uint32
	origin     uint32
	departures []schedule.Departure

	// actors holds every thread in the order of creation, and live those that have not ended.
	actors, live  []*actor
	current, next *actor
	// solo is set while one thread lives and knows all that has happened.
	solo bool
	// enabled and contenders are scratch space for a choice.
	enabled    []*actor
	contenders []*schedule.Contender

	shadow
	locks map[core.Ref]*lock
	// inits holds what each initialiser of the application published.
	inits map[*core.Class]jmm.Clock
	// inputOutput orders what threads pass through files, pipes and sockets.
	inputOutput jmm.Clock

	now int64
	// steps counts toward the budget, and passes toward the end of a turn.
	steps, passes, choices, preemptions, jumps int
	// changes grows whenever something happens that a waiting loop might notice.
	changes uint64
	lull    lull

	collected, servicesRun, startingServices, shuttingDown, exited, reliedOnTime bool

	verdict Verdict // zero until the run is over
	failure Failure
	// unfinished describes the threads of a run that was given up.
	unfinished string
	fatal      error
	outcome    *string
	races      []Race
	trace      *tracer
}

// actor is a thread.
type actor struct {
	schedule.Contender
	thread *threads.Thread
	view   *weak.Thread
	index  int
	id     schedule.ThreadID
	name   string // only in a trace
	// children counts the threads that it has started.
	children int
	// isService marks the threads that handle references, finalizers and cleaners.
	isService bool

	body    func()
	carrier *carrier

	// place and site are where the thread last arrived.
	place schedule.Place
	site  *site
	hindrance
	spin  spinWatch
	polls pollWatch
	// napped is a digest of the stack at the thread's last wait in a lull.
	napped uint64
	// scratch and scratchEnd are what was left of its TLAB then.
	scratch, scratchEnd core.Addr

	// atomic is the depth of atomic steps, and hashes the thread's own HashState meanwhile.
	atomic int
	hashes uint64
	// isLazy says that the outermost is a call of a lazy method.
	isLazy bool
	// changesBefore is the count of changes when the outermost began, or hasPaused if others have run since.
	changesBefore uint64
	// unparked is what those who unparked the thread had done.
	unparked jmm.Clock
	reader
}

const hasPaused = ^uint64(0)

// begin clears the state of the last run.
func (w *Worker) begin(plan Plan) {
	plan.Budget = cmp.Or(plan.Budget, DefaultBudget)
	w.clear()
	clear(w.locks)
	w.run = run{
		plan: plan, departures: w.departures[:0], actors: w.actors[:0], live: w.live[:0], enabled: w.enabled, contenders: w.contenders,
		shadow: w.shadow, locks: w.locks, solo: true,
	}
	if w.locks == nil {
		w.locks = make(map[core.Ref]*lock)
	}
	w.sites.beginRun()
	w.memory.Reset(plan.Model)
	if plan.Replay == nil {
		w.origin = plan.Policy.Origin()
	} else {
		w.origin = plan.Replay.Origin
	}
	if plan.Replay != nil && (plan.Policy == nil || len(plan.Replay.Departures) > 0) {
		w.guide = make(map[schedule.Decision]uint32, len(plan.Replay.Departures))
		for _, d := range plan.Replay.Departures {
			w.guide[d.Decision] = d.Value
		}
	}
	w.now = firstNanos + int64(w.origin)*1000
	if plan.Trace != NoTrace {
		w.trace = &tracer{objects: make(map[core.Ref]int), numbers: make(map[*core.Class]int), cells: make(map[location]int)}
	}
}

// drive runs main on a new thread, and then whichever thread is chosen, until all have ended.
func (w *Worker) drive(main func(native.Env)) {
	w.next = w.spawn(nil, main)
	for len(w.live) > 0 {
		if w.current, w.next = w.next, nil; w.verdict != 0 {
			w.current = w.live[len(w.live)-1] // to unwind
		}
		w.resume(w.current)
	}
}

// spawn adds a thread that Java code has not started.
func (w *Worker) spawn(parent *actor, body func(native.Env)) *actor {
	t, err := w.vm.Threads.NewThread(0, false)
	if err != nil {
		w.abort(err)
		return nil
	}
	return w.admit(parent, t, func() {
		defer w.vm.Runtime.Recover(t)
		body(native.Env{Thread: t, Parts: w.vm.Parts})
	})
}

func (w *Worker) admit(parent *actor, t *threads.Thread, body func()) *actor {
	a := &actor{thread: t, index: len(w.actors), body: body, site: w.sites.nowhere(), isService: w.startingServices}
	if parent == nil {
		a.view = w.memory.NewThread(nil)
	} else {
		a.view, a.id = w.memory.NewThread(parent.view), parent.id.Child(parent.children)
		parent.children++
		w.solo = false
	}
	// Identity hashes then follow from the thread's ancestry, and not from the order of starts.
	t.HashState = (uint64(a.id) - uint64(t.ID)) << 40
	if w.plan.Policy != nil {
		w.plan.Policy.Admit(&a.Contender)
	}
	w.actors, w.live = append(w.actors, a), append(w.live, a)
	w.changes++
	w.noteEffect()
	if w.verdict != 0 {
		t.Abandon()
	}
	return a
}

// carrier is a coroutine that carries one thread after another.
type carrier struct {
	actor  *actor
	resume func() (struct{}, bool)
	stop   func()
	// pause goes back to the driver.
	pause func()
}

func (w *Worker) resume(a *actor) {
	if a.carrier == nil {
		if last := len(w.carriers) - 1; last >= 0 {
			a.carrier, w.carriers = w.carriers[last], w.carriers[:last]
		} else {
			a.carrier = w.newCarrier()
		}
		a.carrier.actor = a
	}
	a.carrier.resume()
}

func (w *Worker) newCarrier() *carrier {
	c := new(carrier)
	c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		c.pause = func() { yield(struct{}{}) }
		for more := true; more; more = yield(struct{}{}) {
			w.carry(c.actor)
			w.carriers = append(w.carriers, c)
		}
	})
	return c
}

// carry is the life of a thread.
func (w *Worker) carry(a *actor) {
	w.vm.Threads.Attach(a.thread)
	if w.verdict == 0 {
		w.nameForTrace(a)
		a.body()
	}
	w.vm.Threads.Detach(a.thread)
	a.view.Drain()
	w.live = slices.DeleteFunc(w.live, func(other *actor) bool { return other == a })
	w.changes++
	w.noteEffect()
	if w.verdict != 0 {
		return
	}
	if !slices.ContainsFunc(w.live, func(other *actor) bool { return !other.thread.IsDaemon() }) {
		if !w.hasHooks || w.shuttingDown {
			w.stop(Finished)
			return
		}
		w.shutDown(a)
	}
	w.arrive(a, w.sites.nowhere())
	a.state = ended
	w.next, w.solo = w.choose(a, false), false
}

// shutDown adds the thread that runs the shutdown hooks, once the last one that is no daemon has ended.
func (w *Worker) shutDown(last *actor) {
	w.shuttingDown = true
	var done jmm.Clock
	for _, a := range w.actors {
		if !a.thread.IsDaemon() {
			a.view.Release(&done)
		}
	}
	last.view.Acquire(done)
	w.spawn(last, func(e native.Env) {
		if err := w.vm.Runtime.Shutdown(e); err != nil && w.verdict == 0 {
			w.abort(err)
		}
		w.stop(Finished)
	})
}

// stop ends the run, unless it is over. From now on the threads only unwind.
func (w *Worker) stop(v Verdict) {
	if w.verdict == 0 {
		w.verdict = v
		for _, a := range w.live {
			a.thread.Abandon()
		}
	}
}

// fail ends the run with a failure, and returns the error that unwinds the running thread.
func (w *Worker) fail(f Failure) error {
	if w.verdict == 0 {
		w.failure = f
		w.stop(Failed)
	}
	return threads.ErrAbandoned
}

// abort ends the run with an error that no schedule is to blame for.
func (w *Worker) abort(err error) {
	if w.verdict == 0 {
		w.fatal = err
		w.stop(Inconclusive)
	}
}

// simulates reports whether what the running thread does now is scheduled, and passes through simulated memory.
func (w *Worker) simulates() bool { return !w.solo && w.current.atomic == 0 && w.verdict == 0 }

// trySolo stops simulating if the running thread is alone, and nothing that has happened can race with it. The
// library's own threads do not count while they wait for a collection.
func (w *Worker) trySolo(a *actor) {
	if a.early.Insn != 0 || a.isService || w.anyOther(a, func(other *actor) bool { return !other.isService || w.canRun(other) }) {
		return
	}
	for _, service := range w.live {
		if service != a {
			var done jmm.Clock
			service.view.Release(&done)
			a.view.Acquire(done)
		}
	}
	if a.view.KnowsAll() {
		w.solo, a.reader = true, reader{}
		w.clear()
	}
}
