package sim

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/stress/schedule"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
)

// This file is for programs that are written in Go, and call Java from threads of their own.

// Fork starts a java.lang.Thread that runs body in place of its run method.
func (r Run) Fork(thread core.Handle, body Program) error {
	t, err := r.Threads.NewThread(0, false)
	if err != nil {
		return err
	}
	child, runtime := Run{Env: native.Env{Thread: t, Parts: r.Parts}, worker: r.worker}, r.worker.vm.Runtime
	runtime.Adopt(child.Env, thread)
	r.Threads.Start(t, func() {
		defer runtime.Recover(t)
		runtime.EndThread(t, body(child))
	})
	return nil
}

// Number is [Plan.Number].
func (r Run) Number() int { return r.worker.plan.Number }

// Pause lets the schedule run other threads. It orders no accesses.
func (r Run) Pause() error {
	if w := r.worker; w.simulates() {
		return w.synchronize(w.current, w.here(r.Thread), 0)
	}
	return nil
}

// Tell adds a step to the trace, if there is one.
func (r Run) Tell(format string, args ...any) {
	r.worker.tell(r.worker.current, Thread, format, args...)
}

// IsSequentiallyConsistent reports whether every load so far has returned the newest store, and every
// store has come in its turn.
func (r Run) IsSequentiallyConsistent() bool {
	return !slices.ContainsFunc(r.worker.departures, func(d schedule.Departure) bool { return d.Kind.IsWeak() })
}

// Finish ends the run as passed, whatever threads are left. The program returns the result.
func (r Run) Finish() error {
	r.worker.stop(Finished)
	return threads.ErrAbandoned
}
