package threads

// Status is what a thread is doing, as Java sees it. The values are those of Thread.threadStatus.
type Status uint32

// The statuses.
const (
	New          Status = 0
	Terminated   Status = 0x002
	Runnable     Status = 0x005
	Sleeping     Status = 0x0e1
	Waiting      Status = 0x191 // in Object.wait
	TimedWaiting Status = 0x1a1
	Parked       Status = 0x291
	TimedParked  Status = 0x2a1
	Blocked      Status = 0x401 // on a monitor
)

// String names the java.lang.Thread.State that a status belongs to.
func (s Status) String() string {
	switch s {
	case New:
		return "NEW"
	case Runnable:
		return "RUNNABLE"
	case Blocked:
		return "BLOCKED"
	case Waiting, Parked:
		return "WAITING"
	case Sleeping, TimedWaiting, TimedParked:
		return "TIMED_WAITING"
	default:
		return "TERMINATED"
	}
}

// Peer reaches the fields of a thread's java.lang.Thread, [Thread.Object], which is never null
// in these calls. The caller is a running thread, though not always t. Neither method may block.
type Peer interface {
	// Interrupted reads the field interrupted, and resets it if it was set and clear is.
	Interrupted(t *Thread, clear bool) bool
	// SetStatus writes the field threadStatus.
	SetStatus(t *Thread, s Status)
}

// Status returns the thread's status. Any goroutine may call it.
func (t *Thread) Status() Status { return Status(t.status.Load()) }

// SetStatus changes the status of a live thread, in its java.lang.Thread too. The caller is running.
func (t *Thread) SetStatus(s Status) {
	if old := Status(t.status.Swap(uint32(s))); old != s {
		t.noteStatus(old, s)
	}
	if t.Watcher != nil {
		t.Watcher.StatusSet(s)
	}
	if t.hasPeer() {
		t.registry.peer.SetStatus(t, s)
	}
}

// Interrupted reports whether the running thread has been interrupted, and clears the flag if asked.
func (t *Thread) Interrupted(clear bool) bool {
	switch {
	case t.hasPeer():
		return t.registry.peer.Interrupted(t, clear)
	case clear:
		return t.interrupted.Swap(false)
	default:
		return t.interrupted.Load()
	}
}

func (t *Thread) hasPeer() bool { return t.registry.peer != nil && t.Object != 0 }
