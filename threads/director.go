package threads

// Director decides which thread runs, in place of the scheduler and the timers. It runs one at a time,
// each between [Registry.Attach] and [Registry.Detach], and sets a thread aside inside [Thread.Blocking].
// A token is therefore always free, and no thread is ever in line.
type Director interface {
	// Start takes charge of a new thread, which is to run body.
	Start(t *Thread, body func())
	// Await returns once w is over or its deadline has passed, or earlier.
	Await(t *Thread, w Wait) error
	// Yield is [Thread.Yield].
	Yield(t *Thread) error
}

// Wait is a thread's wait for another thread, for I/O or for time.
type Wait struct {
	Deadline Deadline
	thread   *Thread
	events   event
}

// Over reports whether something other than time has ended the wait.
func (w Wait) Over() bool { return event(w.thread.events.Load())&w.events != 0 }

// ForIO reports whether the wait can be ended from outside the VM.
func (w Wait) ForIO() bool { return w.events&ioReady != 0 }

// Direct installs a director, before there is a thread.
func (r *Registry) Direct(d Director) { r.director = d }

// Renumber has ids start from one again. Every thread has ended.
func (r *Registry) Renumber() {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.byID.count != 0 {
		panic("threads: renumbering while a thread lives")
	}
	r.lastID.Store(0)
	r.census = Census{}
}

func (t *Thread) awaitDirected(e event, deadline Deadline) error {
	if !t.take(e|abandoned) && !t.registry.Expired(deadline) {
		if err := t.registry.director.Await(t, Wait{Deadline: deadline, thread: t, events: e | abandoned}); err != nil {
			return err
		}
		t.take(e)
	}
	return t.checkAbandoned()
}
