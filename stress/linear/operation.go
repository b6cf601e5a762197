package linear

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/stress/upcall"
	"github.com/weft-jvm/weft/vm/native"
)

// Operation is a public method whose arguments can be generated.
type Operation struct {
	Name string
	// Parameters holds the types, as Java source names them.
	Parameters []string
	// IsUsual is set unless the method is one of Object's, may wait, or returns what cannot be compared.
	IsUsual bool

	isVoid bool
}

func (op Operation) String() string { return op.Name + "(" + strings.Join(op.Parameters, ",") + ")" }

// valueType says which values stand for a type.
type valueType struct {
	// kind is Reference for a string.
	kind    core.Kind
	isBoxed bool
}

var valueTypes = map[string]valueType{
	"boolean": {core.Boolean, false}, "Boolean": {core.Boolean, true},
	"byte": {core.Byte, false}, "Byte": {core.Byte, true},
	"char": {core.Char, false}, "Character": {core.Char, true},
	"short": {core.Short, false}, "Short": {core.Short, true},
	"int": {core.Int, false}, "Integer": {core.Int, true},
	"long": {core.Long, false}, "Long": {core.Long, true},
	"float": {core.Float, false}, "Float": {core.Float, true},
	"double": {core.Double, false}, "Double": {core.Double, true},
	"Object": {core.Int, true}, "Number": {core.Int, true}, "Comparable": {core.Int, true},
	"String": {kind: core.Reference}, "CharSequence": {kind: core.Reference},
}

func typeName(descriptor string) string {
	return string([]byte(strings.TrimPrefix(core.SourceName(descriptor), "java.lang.")))
}

func letter(n int) rune { return 'a' + rune(uint(n)%26) }

// bits returns the primitive value that a number stands for.
func (t valueType) bits(n int) core.Slot {
	switch t.kind {
	case core.Boolean:
		return core.BoolSlot(n%2 != 0)
	case core.Char:
		return core.IntSlot(letter(n))
	case core.Long:
		return core.LongSlot(int64(n))
	case core.Float:
		return core.FloatSlot(float32(n))
	case core.Double:
		return core.DoubleSlot(float64(n))
	default:
		return t.kind.Narrow(core.IntSlot(int32(n)))
	}
}

// show returns the value as Java source would have it, but for a cast.
func (t valueType) show(n int) string {
	if t.kind == core.Reference {
		return strconv.Quote(string(letter(n)))
	}
	return showPrimitive(t.kind, t.bits(n))
}

func showPrimitive(kind core.Kind, v core.Slot) string {
	switch kind {
	case core.Boolean:
		return strconv.FormatBool(v.Bool())
	case core.Char:
		return "'" + string(v.Int()) + "'"
	case core.Long:
		return strconv.FormatInt(v.Long(), 10)
	case core.Float:
		return fmt.Sprint(v.Float())
	case core.Double:
		return fmt.Sprint(v.Double())
	default:
		return strconv.Itoa(int(v.Int()))
	}
}

// argument makes the object that a source literal would: a cached box, or an interned string.
func (t valueType) argument(e native.Env, n int) (native.Argument, error) {
	var object core.Handle
	var err error
	switch {
	case t.kind == core.Reference:
		object, err = e.Loader.InternText(e.Thread, string(letter(n)))
	case t.isBoxed:
		if object, err = e.Hold(e.Loader.Box(e.Thread, t.kind, t.bits(n))); err == nil {
			var box core.Slot
			valueOf := loader.FindMethod(e.ClassOf(object), "valueOf", fmt.Sprintf("(%c)%s", t.kind.Letter(), loader.Descriptor(e.ClassOf(object))))
			box, err = e.Invoke(valueOf, native.Arg(int64(t.bits(n))))
			object.Set(box.Ref())
		}
	default:
		return native.Arg(int64(t.bits(n))), nil
	}
	return native.Arg(object), err
}

// method is an operation in one VM.
type method struct {
	Operation
	record *core.Method
}

func findMethods(class *core.Class) (methods []method) {
	seen := map[string]bool{}
	for m := range upcall.Methods(class) {
		if !m.Access.Has(core.AccPublic) || m.IsStatic() || loader.IsConstructor(m) {
			continue
		}
		descriptor := m.Descriptor.Get().String()
		op := Operation{Name: upcall.NameOf(m), isVoid: upcall.ResultKind(m) == core.Void}
		for parameter := range core.Parameters(descriptor) {
			op.Parameters = append(op.Parameters, typeName(parameter))
		}
		if seen[op.String()] {
			continue
		}
		seen[op.String()] = true
		if isBridgeToOverload(m) || slices.ContainsFunc(op.Parameters, func(p string) bool { _, ok := valueTypes[p]; return !ok }) {
			continue
		}
		_, returnsValue := valueTypes[typeName(core.ResultOf(descriptor))]
		op.IsUsual = (returnsValue || op.isVoid) && !mayWait(m) &&
			!slices.Contains([]string{"clone", "equals", "hashCode", "toString", "notify", "notifyAll"}, op.Name)
		methods = append(methods, method{op, class.Select(m)})
	}
	slices.SortFunc(methods, func(a, b method) int { return cmp.Compare(a.String(), b.String()) })
	return methods
}

// isBridgeToOverload reports whether a method only casts its arguments for another, as those of a generic
// interface do.
func isBridgeToOverload(m *core.Method) bool {
	parameters := func(m *core.Method) []string { return slices.Collect(core.Parameters(m.Descriptor.Get().String())) }
	methods := m.Class.Get().Methods.All()
	for i := range methods {
		if other := &methods[i]; m.Access.Has(core.AccBridge) && !other.Access.Has(core.AccBridge) && other.Name == m.Name &&
			len(parameters(other)) == len(parameters(m)) && !slices.Equal(parameters(other), parameters(m)) {
			return true
		}
	}
	return false
}

func mayWait(m *core.Method) bool {
	class := m.Class.Get()
	thrown := loader.Attribute(class, m.Attributes, "Exceptions")
	return slices.ContainsFunc(thrown.Indices(), func(i core.PoolIndex) bool {
		return class.ClassNameAt(i).String() == "java/lang/InterruptedException"
	})
}

// choose returns the operations with the given names or signatures, or the usual ones if there are none.
func choose(class string, all []Operation, names []string) (chosen []Operation, err error) {
	var known []string
	for _, op := range all {
		if known = append(known, op.Name); len(names) == 0 && op.IsUsual || slices.Contains(names, op.Name) {
			chosen = append(chosen, op)
		}
	}
	const generable = "primitives, their boxes, strings or Object"
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s has no public method %s that takes only %s; it has %s",
				class, name, generable, strings.Join(slices.Compact(known), ", "))
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("%s has no public method that takes and returns only %s", class, generable)
	}
	return chosen, nil
}
