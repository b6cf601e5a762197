package race

// A Word has room for few timelines, and a program may have a million threads, of which nearly all wait. So a
// waiting thread offers its timeline, and one that finds no other takes it. That orders the lender's past
// before the taker, which can hide a race, and so the detector says that it was crowded.

// Suspend precedes a wait. Until [Thread.Resume] the thread may use only [Thread.Order].
func (t *Thread) Suspend() {
	if t.line.index != unnumbered && t.line.now().time() < lastTime/2 {
		t.lent = t.line.tick()
		t.line.lender.Store(t)
	}
}

// Resume takes the thread's timeline back, or finds another.
func (t *Thread) Resume() {
	last := t.lent
	if t.lent = 0; last == 0 {
		t.pleas = 0
		t.plead()
	} else if !t.line.lender.CompareAndSwap(t, nil) {
		t.line = t.detector.blank
		t.occupy(t.line)
		t.acquire(last)
		t.setGauge()
	}
}

// plead looks for a timeline for a thread that has none, ever more rarely.
func (t *Thread) plead() {
	if t.pleas++; t.line.index != unnumbered || t.pleas&(t.pleas-1) != 0 || !t.detector.Crowded() {
		return
	}
	if own := t.line; t.occupy(own) {
		t.detector.absorb(t.line, own.clock[:t.detector.width.Load()])
		t.setGauge()
	}
}

// borrow takes the next timeline that is on offer, or returns nil. The caller holds the lock.
func (d *Detector) borrow() *timeline {
	d.crowded.Store(true)
	for range maxTimelines {
		d.nextLender = (d.nextLender + 1) % maxTimelines
		l := d.timelines[d.nextLender].Load()
		if lender := l.lender.Load(); lender != nil && l.lender.CompareAndSwap(lender, nil) {
			l.gauge = nil
			return l
		}
	}
	return nil
}
