// Package threads runs Java threads as actors, each with a mailbox and with frames outside Go's heap. It
// slices time itself, and holds the one place where a thread blocks and the one clock. docs/threads.md
// explains the design.
//
// Invariants, exercised by TestHandshakesMatchModel, TestWorldStandsStill and TestStowingKeepsFramesAndLocks:
//   - A thread touches the Java heap, its stacks and its handles only while it is running, and it
//     runs only while it holds one of the registry's run tokens.
//   - A thread that is not running is claimable. Whoever has claimed it, or has stopped the world,
//     may touch what is the thread's own.
//   - A thread cannot stop running while it has mail, so every handshake is answered.
//   - A thread in foreign code may keep its token, but loses it at once to whoever asks.
//   - A token is idle only if no thread is waiting for one, a scout watches those that are, or the
//     world is being stopped.
//   - A thread's block moves only while the thread holds a token and is neither running nor claimable.
//   - A thread is in at most one run queue, or is one token's heir, and is in at most one [Queue].
//
// Locks are taken in the order Registry.world, Thread.claim, scheduler.lock, token.lock.
package threads
