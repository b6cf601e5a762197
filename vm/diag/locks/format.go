package locks

// ReportVersion changes when a field of [Report] is removed or changes its meaning.
const ReportVersion = 1

// Report is the lock report, as its JSON has it. docs/lock-report.md is its reference.
type Report struct {
	Version       int      `json:"version"`
	Program       string   `json:"program"`
	Options       []string `json:"options"`
	Cores         int      `json:"cores"`
	DurationNanos int64    `json:"durationNanos"`
	Totals        Figures  `json:"totals"`
	Deflations    int64    `json:"deflations"`
	// Sampled is set if short waits came so fast that their shares by site and holder are estimates.
	Sampled bool `json:"sampled"`
	// Sites starts with the one at which threads were blocked longest.
	Sites     []Site     `json:"sites"`
	Timeline  Timeline   `json:"timeline"`
	Deadlocks []Deadlock `json:"deadlocks"`
}

// Site is one operation at one instruction, on the locks of one class.
type Site struct {
	// Class is empty for a park with no blocker, and ends in ".class" for a java.lang.Class.
	Class     string `json:"class"`
	Operation string `json:"operation"`
	Frame     *Frame `json:"frame"`
	Figures
	// Holders shares out Blocked.Nanos, longest first.
	Holders []Holder `json:"holders"`
}

// Frame is a place in the program. A nil one is in the VM, or not known.
type Frame struct {
	Class  string `json:"class"`
	Method string `json:"method"`
	File   string `json:"file"`
	// Line is zero if the class does not say, and BCI is -1 in a native method.
	Line int `json:"line"`
	BCI  int `json:"bci"`
}

// Figures is what has been counted, at one site or at all.
type Figures struct {
	Acquisitions Acquisitions `json:"acquisitions"`
	Events
	Spins   Spins `json:"spins"`
	Blocked Delay `json:"blocked"`
	Waiting Delay `json:"waiting"`
}

func (f *Figures) add(more Figures) {
	f.Acquisitions.add(more.Acquisitions)
	f.Events.add(more.Events)
	f.Spins = Spins{f.Spins.Won + more.Spins.Won, f.Spins.Lost + more.Spins.Lost, f.Spins.Pauses + more.Spins.Pauses}
	f.Blocked = Delay{f.Blocked.Count + more.Blocked.Count, f.Blocked.Nanos + more.Blocked.Nanos}
	f.Waiting = Delay{f.Waiting.Count + more.Waiting.Count, f.Waiting.Nanos + more.Waiting.Nanos}
}

// Acquisitions counts each acquisition once, by the state that it left the lock in.
type Acquisitions struct {
	// Biased found the object biased to the thread, FirstBiased to nobody, and Rebiased in an earlier epoch.
	Biased      int64 `json:"biased"`
	FirstBiased int64 `json:"firstBiased"`
	Rebiased    int64 `json:"rebiased"`
	Lightweight int64 `json:"lightweight"`
	Inflated    int64 `json:"inflated"`
	// Removed did not touch the lock, because compiled code had no need to.
	Removed int64 `json:"removed"`
}

// Total is the number of acquisitions.
func (a Acquisitions) Total() int64 {
	return a.Biased + a.FirstBiased + a.Rebiased + a.Lightweight + a.Inflated + a.Removed
}

func (a *Acquisitions) add(more Acquisitions) {
	a.Biased += more.Biased
	a.FirstBiased += more.FirstBiased
	a.Rebiased += more.Rebiased
	a.Lightweight += more.Lightweight
	a.Inflated += more.Inflated
	a.Removed += more.Removed
}

// Events counts the changes that cost more than an acquisition.
type Events struct {
	// Revocations counts biases taken from a thread one by one, and Handshakes those that needed its help.
	Revocations     int64 `json:"revocations"`
	Handshakes      int64 `json:"handshakes"`
	BulkRebiases    int64 `json:"bulkRebiases"`
	BulkRevocations int64 `json:"bulkRevocations"`
	Inflations      int64 `json:"inflations"`
}

func (e *Events) add(more Events) {
	e.Revocations += more.Revocations
	e.Handshakes += more.Handshakes
	e.BulkRebiases += more.BulkRebiases
	e.BulkRevocations += more.BulkRevocations
	e.Inflations += more.Inflations
}

// Spins counts the times that a thread spun for a monitor, and the pauses in them all.
type Spins struct {
	Won    int64 `json:"won"`
	Lost   int64 `json:"lost"`
	Pauses int64 `json:"pauses"`
}

// Delay is how often threads were held up, and for how long in all.
type Delay struct {
	Count int64 `json:"count"`
	Nanos int64 `json:"nanos"`
}

// Identity is a thread's id and name in Java. The zero Identity stands for other or unknown threads.
type Identity struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// Holder is a thread that held a lock while others were blocked on it, and where it had taken it.
type Holder struct {
	Thread Identity `json:"thread"`
	Frame  *Frame   `json:"frame"`
	Nanos  int64    `json:"nanos"`
}

// Timeline is the lives of the threads.
type Timeline struct {
	// States names the parts of a [Span].
	States  []string `json:"states"`
	Threads []Life   `json:"threads"`
	Omitted int      `json:"omitted"`
}

// Life is one thread's row of the timeline.
type Life struct {
	Identity
	StartNanos int64  `json:"startNanos"`
	Ended      bool   `json:"ended"`
	Spans      []Span `json:"spans"`
}

// Deadlock is a set of threads that can never go on.
type Deadlock struct {
	Kind  string `json:"kind"`
	Steps []Step `json:"steps"`
}

// Step is one thread's wait in a deadlock.
type Step struct {
	Thread   Identity `json:"thread"`
	WaitsFor string   `json:"waitsFor"`
	// Lock is the class of what it waits for.
	Lock   string   `json:"lock"`
	Stack  []*Frame `json:"stack"`
	HeldBy []Keeper `json:"heldBy"`
}

// Keeper is a thread that stands in the way of a step, and where it took the lock.
type Keeper struct {
	Thread Identity `json:"thread"`
	Ended  bool     `json:"ended"`
	Frame  *Frame   `json:"frame"`
}
