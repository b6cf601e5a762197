package upcall

import (
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/vm/native"
)

const threadClass = "java/lang/Thread"

// Team is a set of threads that every run may start once. They are made before the checkpoint, as making
// one costs more than a small run.
type Team struct {
	threads       []core.Root
	join, isAlive *native.Method
}

// NewTeam makes a thread for each name.
func NewTeam(e native.Env, names ...string) (*Team, error) {
	t := &Team{join: native.MethodOf(threadClass, "join", "(J)V"), isAlive: native.MethodOf(threadClass, "isAlive", "()Z")}
	constructor := native.MethodOf(threadClass, core.ConstructorName, "(Ljava/lang/String;)V")
	for _, name := range names {
		text, err := e.NewString(name)
		if err != nil {
			return nil, err
		}
		thread, err := constructor.New(e, native.Arg(text))
		if err != nil {
			return nil, err
		}
		t.threads = append(t.threads, e.Arena.NewRoot(thread.Ref()))
	}
	return t, nil
}

// Run runs body on each of the first n threads, and waits for them all.
func (t *Team) Run(r sim.Run, n int, body func(r sim.Run, member int) error) error {
	for i := range n {
		if err := t.Start(r, i, func(r sim.Run) error { return body(r, i) }); err != nil {
			return err
		}
	}
	for i := range n {
		if _, err := t.join.Call(r.Env, native.Arg(t.Thread(r, i)), native.Arg(int64(0))); err != nil {
			return err
		}
	}
	return nil
}

// Thread returns a member's java.lang.Thread.
func (t *Team) Thread(r sim.Run, member int) core.Handle { return r.Arena.Handle(t.threads[member]) }

// Start starts one thread.
func (t *Team) Start(r sim.Run, member int, body sim.Program) error {
	return r.Fork(t.Thread(r, member), body)
}

// Await waits for a thread for a span of virtual time, and reports whether it has ended.
func (t *Team) Await(r sim.Run, member int, patience time.Duration) (ended bool, err error) {
	thread := native.Arg(t.Thread(r, member))
	if _, err := t.join.Call(r.Env, thread, native.Arg(patience.Milliseconds())); err != nil {
		return false, err
	}
	alive, err := t.isAlive.Call(r.Env, thread)
	return !alive.Bool(), err
}
