package jit

import (
	"math/bits"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/amd64"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/threads"
)

// frame is a compiled frame, known by the place of the return address that leads back into it.
type frame struct {
	link core.Addr
	// site is nil at the end of a segment, where the address leads back to Go.
	site *site
}

func (c *Compiler) frameAt(link core.Addr) frame {
	returnAddress := *core.At[core.Addr](link)
	if returnAddress == c.returned {
		return frame{link: link}
	}
	return frame{link, core.At[site](c.Addr(amd64.SiteAt(returnAddress)))}
}

func (c *Compiler) newest(segment *interp.Frame) frame {
	return c.frameAt(core.AddrOf(segment) + amd64.SavedSize)
}

func (c *Compiler) caller(f frame) frame {
	return c.frameAt(f.slotsStart() + core.Addr(f.site.record.Get().frameSize))
}

func (f frame) slotsStart() core.Addr { return f.link + 8 }

func (f frame) slot(i int) *core.Slot { return core.At[core.Slot](f.slotsStart() + 8*core.Addr(i)) }

// saved is the registers of a segment's newest frame.
func (f frame) saved() *amd64.Saved { return core.At[amd64.Saved](f.link - amd64.SavedSize) }

// under is the frame that follows the end of a segment.
func (f frame) under() *interp.Frame { return core.At[interp.Frame](f.slotsStart()) }

// makeNewest drops every frame above f.
func (f frame) makeNewest(t *threads.Thread) {
	if f.site == nil {
		t.SP = core.AddrOf(f.under())
		return
	}
	t.SP = core.AddrOf(f.saved())
	f.saved().Frame = interp.Frame{Type: interp.Compiled, Size: amd64.SavedSize}
}

// Activations implements [interp.Compiler].
func (c *Compiler) Activations(segment *interp.Frame, yield func(interp.Activation) bool) *interp.Frame {
	f := c.newest(segment)
	for ; f.site != nil; f = c.caller(f) {
		for s := f.site.scope.Get(); s != nil; s = s.outer.Get() {
			if !yield(interp.Activation{Method: c.Method(s.method), BCI: int(s.bci)}) {
				return nil
			}
		}
	}
	return f.under()
}

// VisitRoots implements [interp.Compiler].
func (c *Compiler) VisitRoots(segment *interp.Frame, visit func(*core.Ref)) *interp.Frame {
	f := c.newest(segment)
	for ; f.site != nil; f = c.caller(f) {
		for regs := uint32(f.site.refRegs); regs != 0; regs &= regs - 1 {
			visit(core.RefIn(&f.saved().Regs[bits.TrailingZeros32(regs)]))
		}
		for _, slot := range f.site.refSlots.All() {
			visit(core.RefIn(f.slot(int(slot))))
		}
	}
	return f.under()
}

// Unwind implements [interp.Compiler].
func (c *Compiler) Unwind(t *threads.Thread) interp.Transfer {
	onward := interp.Throwing(core.ErrPending)
	for f := c.newest(interp.Top(t)); ; f = c.caller(f) {
		switch s := f.site; {
		case s == nil:
			f.makeNewest(t)
			return onward
		case s.landing != 0 && !s.record.Get().invalid.Load():
			f.makeNewest(t)
			*core.At[core.Addr](f.link) = c.address(s.landing)
			return interp.Transfer{Action: interp.Return}
		case s.scope.Get() != nil && s.scope.Get().involved:
			if s.op == ssa.Call {
				c.noteFailure(s, code.FailedSpeculation)
			}
			return c.deoptimize(t, f, 0, onward)
		}
	}
}

// noteFailure tells the next version not to repeat what went wrong at a site.
func (c *Compiler) noteFailure(s *site, kind code.Failures) {
	innermost := s.scope.Get()
	code.BodyOf(c.Method(innermost.method)).Failed.All()[innermost.at] |= kind
	c.countTrap(s.record.Get())
}

// deoptimize replaces f, and drops any frame above it, with the interpreted frames that it stands for.
// acquired is the number of locks that its current instruction has already taken. It returns next,
// unless there is no room for the objects that the compiler removed: then the frames are lost.
func (c *Compiler) deoptimize(t *threads.Thread, f frame, acquired int, next interp.Transfer) interp.Transfer {
	s := f.site
	values := make([]core.Slot, 0, 64)
	for _, from := range s.values.All() {
		values = append(values, c.fetch(f, from))
	}
	parts := 0
	for i, all := 0, s.removed.All(); i < len(all); i++ {
		parts += int(all[i].parts.Len)
	}
	locks := c.recordLocks(t, f, acquired)
	c.caller(f).makeNewest(t)
	m, below := materializer{Compiler: c, t: t, site: s, locks: locks, acquired: acquired}, t.SP
	m.rebuild(s.scope.Get(), values, parts, uint32(len(t.Locks())-acquired)*core.LockRecordSize)
	if s.removed.Len == 0 {
		return next
	}

	s.record.Get().pins.Add(1)
	defer s.record.Get().pins.Add(-1)
	defer t.ReleaseHandles(t.HandleMark())
	var result core.Handle
	if next.Action == interp.Return && interp.Top(t).Insn().Kind == core.Reference {
		result = t.NewHandle(next.Value.Ref())
	}
	if err := m.run(values[:parts]); err != nil {
		m.abandon(below)
		return interp.Throwing(err)
	}
	if !result.IsNull() {
		next.Value = result.Slot()
	}
	return next
}

func (c *Compiler) fetch(f frame, from source) (value core.Slot) {
	switch index := int(from & sourceIndex); from & sourceKind {
	case fromReg:
		value = f.saved().Regs[index]
	case fromSlot:
		value = *f.slot(index)
	case fromConstant:
		value = f.site.record.Get().constants.All()[index]
	case fromRoot:
		value = core.RefSlot(c.Root(core.Root(f.site.record.Get().constants.All()[index])))
	}
	if from&sourceNarrow != 0 {
		return core.IntSlot(value.Int())
	}
	return value
}

// rebuild pushes the frames of a scope, whose values begin at an index, and of those around it. It is
// told where the scope's locks end.
func (m *materializer) rebuild(s *scope, values []core.Slot, next int, locksEnd uint32) {
	method, locksStart := m.Method(s.method), locksEnd-uint32(s.locks)*core.LockRecordSize
	live := code.FlowOf(m.machine.Arena, method).Live(s.at)
	if outer := s.outer.Get(); outer != nil {
		m.rebuild(outer, values, next+int(s.values), locksStart)
	}
	rebuilt := interp.PushInterpreted(m.t, method, s.at)
	rebuilt.Locks = locksStart
	registers := rebuilt.Slots()
	clear(registers)
	for r := range live.All() {
		if from := m.site.values.All()[next]; from&sourceKind == fromRemoved {
			m.holes = append(m.holes, hole{&registers[r], from})
		}
		registers[r] = values[next]
		next++
	}
}
