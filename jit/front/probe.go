package front

import (
	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/jmm/race"
)

// translateObserved appends an observed instruction as its ordinary self and the race detector's probes.
func (b *builder) translateObserved(in *code.Insn) *ssa.Value {
	if b.prober == nil {
		refuse("its observer has to see each access")
	}
	switch method := b.scope.method; in.Op {
	case code.ObservedGet, code.ObservedPut, code.ObservedGetStatic, code.ObservedPutStatic:
		return b.probedField(in)
	case code.ObservedLoad, code.ObservedStore:
		return b.probedElement(in)
	case code.ObservedFreeze:
		b.OpWith(ssa.Fence, core.Void, int64(jmm.Freeze))
	case code.ObservedEntry:
		b.probeInitialization(b.prober.AtEntry(method), method.Class.Get())
	default:
		refuse("no translation for %v", in.Op)
	}
	return nil
}

func (b *builder) probedField(in *code.Insn) *ssa.Value {
	field := b.Memory.Field(core.FieldID(in.Y))
	var object *ssa.Value
	if class := field.Class.Get(); !field.IsStatic() {
		object = b.requireNonNull(b.reg(in.B))
	} else if !b.usable(class) {
		return nil
	} else if object = b.mirror(class); b.prober.OrdersUses(class) {
		b.probeInitialization(race.Acquire, class)
	}
	treatment := b.prober.Treat(b.scope.method, field, field.Kind)
	return b.probed(treatment, in.Writes(), object, b.Long(int64(field.Offset)), field.Kind, func() *ssa.Value { return b.accessField(in) })
}

func (b *builder) probedElement(in *code.Insn) *ssa.Value {
	array, index, first := b.reg(in.B), b.reg(in.C), bc.Iastore
	if in.Writes() {
		first = bc.Iaload
	}
	kind := elementKinds[code.Op(in.Y)-first]
	b.checkIndex(array, index)
	offset := b.Binary(ssa.Add, b.Binary(ssa.Shl, b.Widened(index), b.Int(int32(kind.Shift()))), b.Long(core.DataOffset))
	return b.probed(b.prober.Treat(b.scope.method, nil, kind), in.Writes(), array, offset, kind, func() *ssa.Value {
		if in.Writes() {
			return b.loadElement(kind, array, index)
		}
		b.storeElement(kind, array, index, b.reg(in.A))
		return nil
	})
}

// probedUnsafe surrounds an access through Unsafe, whose operands begin with a base and an offset.
func (b *builder) probedUnsafe(access ssa.Access, operands []*ssa.Value) *ssa.Value {
	perform := func() *ssa.Value { return b.accessUnsafely(access, operands) }
	if b.prober == nil {
		return perform()
	}
	treatment := race.TreatUnsafe(access.Kind, access.Mode)
	base, offset := operands[0], b.Choose(ssa.Eq, operands[0], b.Null(), b.Long(0), operands[1])
	if access.Mode == jmm.Plain && b.prober.ChecksUnsafe(b.frames()) {
		treatment = race.Checked
		b.probe(race.Acquire, b.nonNull(base), b.Long(race.InitializationOffset), core.Void)
	}
	if access.Op == ssa.LoadUnsafe || access.Op == ssa.StoreUnsafe {
		return b.probed(treatment, access.Op == ssa.LoadUnsafe, base, offset, access.Kind, perform)
	}
	b.probe(treatment.Store, base, offset, access.Kind)
	return b.probed(treatment, true, base, offset, access.Kind, perform)
}

func (b *builder) probed(t race.Treatment, isLoad bool, object, offset *ssa.Value, kind core.Kind, access func() *ssa.Value) *ssa.Value {
	before, after := t.Around(isLoad)
	b.probe(before, object, offset, kind)
	result := access()
	b.probe(after, object, offset, kind)
	return result
}

func (b *builder) probeInitialization(p race.Probe, class *core.Class) {
	b.probe(p, b.mirror(class), b.Long(race.InitializationOffset), core.Void)
}

// probeMonitor follows the taking of the newest lock, or precedes its release. object is nil if not known.
func (b *builder) probeMonitor(p race.Probe, object *ssa.Value) {
	if b.prober == nil || isNested(object) {
		return
	}
	b.probe(p, object, b.Long(race.MonitorOffset), core.Void)
}

func (b *builder) probe(p race.Probe, object, offset *ssa.Value, kind core.Kind) {
	if p == race.None {
		return
	}
	tag, state := b.Int(0), (*ssa.State)(nil)
	if p == race.Read || p == race.Write {
		tag, state = b.Int(int32(race.TagOf(0, 0, kind))), stackOnly(b.state())
		if kind.Size() < core.Int.Size() {
			tag = b.Binary(ssa.Shl, tag, b.Binary(ssa.And, b.Narrowed(offset), b.Int(3)))
		}
		tag = b.Binary(ssa.Or, tag, b.Int(int32(b.prober.SiteOf(b.frames()))))
	}
	v := b.NewValue(ssa.Probe, core.Void, object, offset, tag)
	v.Aux, v.State = int64(p), state
	b.Add(v)
}

func (b *builder) frames() (frames []race.Frame) {
	for p := &b.position; p.scope != nil; p = &p.scope.caller {
		frames = append(frames, race.Frame{Method: p.scope.method, BCI: int(p.scope.body.BCIs.All()[p.at])})
	}
	return frames
}

// stackOnly keeps of a state what a stack trace needs. A probe neither collects nor deoptimises.
func stackOnly(s *ssa.State) *ssa.State {
	if s == nil {
		return nil
	}
	return &ssa.State{Outer: stackOnly(s.Outer), Method: s.Method, At: s.At}
}

// mustSeeCopies reports whether the current method's bulk copies have to reach the observer.
func (b *builder) mustSeeCopies() bool {
	return b.prober != nil && b.prober.Treat(b.scope.method, nil, core.Int) == race.Checked
}
