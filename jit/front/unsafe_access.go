package front

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/ssa"
	"github.com/weft-jvm/weft/jmm"
)

var unsafeVerbs = [...]struct {
	prefix   string
	op       ssa.Op
	operands int
}{
	{"getAndAdd", ssa.GetAndAdd, 1}, {"getAndSet", ssa.GetAndSet, 1},
	{"compareAndSet", ssa.CompareAndSet, 2}, {"weakCompareAndSet", ssa.CompareAndSet, 2},
	{"compareAndExchange", ssa.Exchange, 2}, {"get", ssa.LoadUnsafe, 0}, {"put", ssa.StoreUnsafe, 1},
}

var unsafeTypes = map[string]core.Kind{
	"Reference": core.Reference, "Boolean": core.Boolean, "Byte": core.Byte, "Short": core.Short, "Char": core.Char,
	"Int": core.Int, "Long": core.Long, "Float": core.Float, "Double": core.Double,
}

var unsafeModes = map[string]jmm.Mode{
	"Plain": jmm.Plain, "Unaligned": jmm.Plain, "Opaque": jmm.Opaque, "Acquire": jmm.Acquire, "Release": jmm.Release,
	"Volatile": jmm.Volatile,
}

// unsafeAccess expands the methods of Unsafe that are named verb, type and mode, and take a base and
// an offset.
func unsafeAccess(name string, m *core.Method) expansion {
	if !strings.HasPrefix(m.Descriptor.Get().String(), "(Ljava/lang/Object;J") {
		return nil
	}
	access := ssa.Access{Mode: jmm.Plain}
	for suffix, mode := range unsafeModes {
		if rest, found := strings.CutSuffix(name, suffix); found {
			name, access.Mode = rest, mode
			break
		}
	}
	for _, verb := range unsafeVerbs {
		typeName, found := strings.CutPrefix(name, verb.prefix)
		if access.Op, access.Kind = verb.op, unsafeTypes[typeName]; !found || access.Kind == core.Void {
			continue
		}
		if verb.op != ssa.LoadUnsafe && verb.op != ssa.StoreUnsafe {
			if access.Mode = jmm.Update; access.Kind != access.Kind.Widened() || access.Kind.IsFloating() {
				return nil // the library builds these from the updates of ints and longs
			}
		}
		return func(s site) (*ssa.Value, bool) {
			if len(s.args) != 3+verb.operands {
				return nil, false
			}
			return s.probedUnsafe(access, s.args[1:]), true
		}
	}
	return nil
}

func (b *builder) accessUnsafely(access ssa.Access, operands []*ssa.Value) *ssa.Value {
	if access.Kind == core.Reference {
		b.nonNull(operands[0]) // a reference lives only in the heap
	}
	if operands[0].TypeIn(b.Block).NonNull {
		access.Aux = ssa.InHeap
	}
	if access.Op == ssa.LoadUnsafe && access.Kind == core.Boolean {
		access.Kind = core.Byte
		return b.truthOf(ssa.Ne, b.Access(access, operands...), b.Int(0))
	}
	return b.Access(access, operands...)
}

// copyMemory leaves long copies to Go, whose wider moves then make up for the call.
func (s site) copyMemory() (*ssa.Value, bool) {
	const longest = 2048
	if s.prober != nil {
		return nil, false
	}
	inLine := func() *ssa.Value {
		s.routine(ssa.CopyMemory, core.Int, s.args[1:]...)
		return nil
	}
	return s.either(ssa.Le, s.args[5], s.Long(longest), likely, inLine, s.callAfterAll), true
}
