package threads

import "sync"

// Queue is a first-in, first-out list of blocked threads that allocates nothing. Its owner guards it
// with a lock. The zero Queue is empty; a Queue in use must not be copied.
type Queue struct{ first, last *Thread }

// Empty reports whether no thread is in the queue.
func (q *Queue) Empty() bool { return q.first == nil }

// Contains reports whether t is in the queue. t must be in no queue that another lock guards.
func (q *Queue) Contains(t *Thread) bool { return t.queue == q }

// Push adds a thread at the back.
func (q *Queue) Push(t *Thread) { q.link(q.last, t, nil) }

// PushFront adds a thread at the front.
func (q *Queue) PushFront(t *Thread) { q.link(nil, t, q.first) }

func (q *Queue) link(ahead, t, after *Thread) {
	if t.queue != nil {
		panic("threads: a thread is in two queues")
	}
	t.queue, t.ahead, t.after = q, ahead, after
	*q.forwardLink(ahead), *q.backwardLink(after) = t, t
}

// Pop removes and returns the thread at the front, or nil.
func (q *Queue) Pop() *Thread {
	t := q.first
	if t != nil {
		q.Remove(t)
	}
	return t
}

// Remove takes t out, and reports whether it was in the queue.
func (q *Queue) Remove(t *Thread) bool {
	if !q.Contains(t) {
		return false
	}
	*q.forwardLink(t.ahead), *q.backwardLink(t.after) = t.after, t.ahead
	t.queue, t.ahead, t.after = nil, nil, nil
	return true
}

func (q *Queue) forwardLink(from *Thread) **Thread {
	if from == nil {
		return &q.first
	}
	return &from.after
}

func (q *Queue) backwardLink(from *Thread) **Thread {
	if from == nil {
		return &q.last
	}
	return &from.ahead
}

// Condition is where threads wait for something inside the VM. A wait is deaf to interrupts and
// leaves the thread's status alone. The zero Condition is ready for use.
type Condition struct {
	lock    sync.Mutex
	waiters Queue
}

// Wait releases guard, blocks until the next broadcast and takes guard again, even on failure.
// It may return early, so callers test their condition in a loop.
func (c *Condition) Wait(t *Thread, guard *sync.Mutex) error {
	c.lock.Lock()
	c.waiters.Push(t)
	c.lock.Unlock()

	guard.Unlock()
	defer guard.Lock()
	err := t.AwaitSignal()

	c.lock.Lock()
	defer c.lock.Unlock()
	c.waiters.Remove(t)
	return err
}

// Broadcast wakes every waiter. Any goroutine may call it, even while the world is stopped.
func (c *Condition) Broadcast() {
	c.lock.Lock()
	defer c.lock.Unlock()
	for t := c.waiters.Pop(); t != nil; t = c.waiters.Pop() {
		t.Signal()
	}
}
