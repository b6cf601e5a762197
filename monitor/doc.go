// Package monitor implements synchronized, wait, notify and identity hashes on top of the mark word.
// docs/locking.md explains the design, and fastpath.go specifies what generated code does.
//
// Invariants, asserted by [Monitors.Check] after every step in tests:
//   - Every acquisition is one record on its thread's lock stack, and nothing else counts recursion.
//     Only compiled frames may hold a lock without one, while the object is biased; see [Frames].
//   - Of a thread's records for one object, only the oldest may have a Displaced word. It has one
//     unless the lock is biased.
//   - A biased object that is locked carries its owner's current epoch.
//   - A bias is revoked by its owner, or by another thread while the owner is stopped. That never
//     stops the world.
//   - A monitor holds its object's displaced mark, except while the thread that held the lightweight
//     lock at inflation still has it. So an identity hash survives every change of state.
//   - A thread is in at most one queue, entry or wait, of at most one monitor.
//   - A monitor is freed only while the world is stopped and no thread owns it or is queued on it.
//
// It blocks only through package threads.
package monitor
