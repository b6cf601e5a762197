package verify

import (
	"strings"

	"github.com/weft-jvm/weft/core"
)

// vtype is the type of one slot of a frame.
//
//	sort            31 ........................ 12 | 11 ..... 4 | 3 ... 0
//	reference       a name, or a primitive's kind  | dimensions | sort
//	uninitialized   the offset of the new          | 0          | sort
//	returnAddress   the offset of the subroutine   | 0          | sort
//	any other       0                              | 0          | sort
type vtype uint32

// The sorts. Up to uninitialized they have the numbers of JVMS 4.7.4.
const (
	top vtype = iota
	integer
	float
	double
	long
	null
	uninitializedThis
	reference
	uninitialized
	upperHalf // follows a long or a double
	returnAddress
)

const (
	dimension    vtype = 1 << 4
	payloadShift       = 12
	maxPayload         = 1<<(32-payloadShift) - 1
	firstName          = int(core.KindCount)
)

// The classes that the rules name, in the order of knownNames.
const (
	object = reference | vtype(firstName+iota)<<payloadShift
	throwable
	cloneable
	serializable
	stringType
	classType
	methodType
	methodHandle
)

var knownNames = [...]string{
	"java/lang/Object", "java/lang/Throwable", "java/lang/Cloneable", "java/io/Serializable", "java/lang/String",
	"java/lang/Class", "java/lang/invoke/MethodType", "java/lang/invoke/MethodHandle",
}

// kindTypes gives the type of a value of each kind. That of Void is top.
var kindTypes = [core.KindCount]vtype{
	core.Boolean: integer, core.Byte: integer, core.Char: integer, core.Short: integer, core.Int: integer,
	core.Float: float, core.Long: long, core.Double: double, core.Reference: object,
}

func (t vtype) with(payload int) vtype { return t | vtype(payload)<<payloadShift }
func (t vtype) sort() vtype            { return t % dimension }
func (t vtype) dimensions() int        { return int(uint8(t / dimension)) }
func (t vtype) payload() int           { return int(t >> payloadShift) }
func (t vtype) isWide() bool           { return t == long || t == double }
func (t vtype) isArray() bool          { return t.dimensions() > 0 }
func (t vtype) isInitialized() bool    { return t == null || t.sort() == reference }
func (t vtype) isUninitialized() bool  { return t == uninitializedThis || t.sort() == uninitialized }

// holdsReferences reports whether t is an array of objects or of arrays.
func (t vtype) holdsReferences() bool {
	return t.dimensions() > 1 || t.isArray() && t.payload() >= firstName
}

func arrayOf(k core.Kind) vtype { return reference.with(int(k)) + dimension }

// appendValue appends the one or two slots of a value.
func appendValue(slots []vtype, t vtype) []vtype {
	if t.isWide() {
		return append(slots, t, upperHalf)
	}
	return append(slots, t)
}

// typeTable numbers the names that one class uses, and remembers what its pool entries say.
type typeTable struct {
	this    vtype
	names   []name // from firstName on
	numbers map[string]int
	// parsed has, by pool index, the type of a Class entry or the place in signatures of a descriptor.
	parsed []uint32
	// signatures holds for each descriptor the number of its parameters, their types, and that of its result.
	signatures []vtype
}

type name struct {
	text  string
	class *core.Class // nil until it is needed
}

func (v *verifier) startNames() {
	if v.numbers == nil {
		v.numbers = make(map[string]int)
	}
	for _, known := range knownNames {
		v.named(known)
	}
	v.parsed, v.signatures = zeroed(v.parsed, int(v.class.Pool.Len)), append(v.signatures[:0], top)
	// No name in the pool means a hidden class, apart from the entry by which it names itself.
	v.this = v.named(v.class.Name.Get().String())
	v.names[v.this.payload()-firstName].class = v.class.Declared()
	v.parsed[v.class.This] = uint32(v.this)
}

// forgetNames drops the strings, which die with the VM's memory.
func (v *verifier) forgetNames() {
	clear(v.numbers)
	v.names = v.names[:0]
}

func (v *verifier) named(text string) vtype {
	number, known := v.numbers[text]
	if !known {
		number = v.addName(name{text: text})
		v.numbers[text] = number
	}
	return reference.with(number)
}

func (v *verifier) addName(n name) int {
	if firstName+len(v.names) > maxPayload {
		v.fail(tooComplex)
	}
	v.names = append(v.names, n)
	return firstName + len(v.names) - 1
}

// typeOf returns the type of a field descriptor, or top for V.
func (v *verifier) typeOf(descriptor string) vtype {
	v.spend(len(descriptor))
	dimensions := 0
	for descriptor[dimensions] == '[' {
		dimensions++
	}
	switch letter := descriptor[dimensions]; {
	case letter == 'L':
		return v.named(descriptor[dimensions+1:len(descriptor)-1]) + vtype(dimensions)*dimension
	case dimensions > 0:
		return reference.with(int(core.KindOf(letter))) + vtype(dimensions)*dimension
	default:
		return kindTypes[core.KindOf(letter)]
	}
}

// classAt returns the type in a Class entry.
func (v *verifier) classAt(i core.PoolIndex) vtype {
	if v.parsed[i] == 0 {
		if text := v.class.ClassNameAt(i).String(); text[0] == '[' {
			v.parsed[i] = uint32(v.typeOf(text))
		} else {
			v.parsed[i] = uint32(v.named(text))
		}
	}
	return vtype(v.parsed[i])
}

// signatureAt returns the types in a member reference or a dynamic entry. A field has only a result.
func (v *verifier) signatureAt(i core.PoolIndex) (parameters []vtype, result vtype) {
	pool := v.class.Pool.All()
	text := pool[pool[i].Second].Second
	if v.parsed[text] == 0 {
		start, descriptor := len(v.signatures), v.class.Utf8(text).String()
		v.signatures = append(v.signatures, 0)
		if descriptor[0] == '(' {
			for parameter := range core.Parameters(descriptor) {
				v.signatures = append(v.signatures, v.typeOf(parameter))
				v.signatures[start]++
			}
			descriptor = core.ResultOf(descriptor)
		}
		v.signatures, v.parsed[text] = append(v.signatures, v.typeOf(descriptor)), uint32(start)
	}
	types := v.signatures[v.parsed[text]:]
	count := types[0]
	v.spend(int(count))
	return types[1 : 1+count], types[1+count]
}

// nameOf spells a reference type as a Class entry would.
func (v *verifier) nameOf(t vtype) string {
	brackets := strings.Repeat("[", t.dimensions())
	if t.payload() < firstName {
		return brackets + string(core.Kind(t.payload()).Letter())
	}
	text := v.names[t.payload()-firstName].text
	if t.isArray() {
		return brackets + "L" + text + ";"
	}
	return text
}

// load returns the class of a type that is no array.
func (v *verifier) load(t vtype) *core.Class {
	n := &v.names[t.payload()-firstName]
	if n.class == nil {
		c, err := v.host.Load(v.class, n.text)
		if err != nil {
			panic(rejection{err})
		}
		n.class = c
	}
	return n.class
}

// assignable reports whether a value of one type may be used as another.
func (v *verifier) assignable(from, to vtype) bool {
	return from == to || to == top || to.sort() == reference && v.assignableReference(from, to)
}

func (v *verifier) assignableReference(from, to vtype) bool {
	if from.sort() != reference {
		return from == null
	}
	for to.isArray() {
		if !from.holdsReferences() || !to.holdsReferences() {
			return false
		}
		from, to = from-dimension, to-dimension
	}
	switch {
	case to == object:
		return true
	case v.load(to).IsInterface():
		return !from.isArray() || to == cloneable || to == serializable || v.inferring
	default:
		return !from.isArray() && v.load(from).IsSubtypeOf(v.load(to))
	}
}

// unite returns the nearest type to which both are assignable. If that is known, it stays as it is.
func (v *verifier) unite(known, other vtype) vtype {
	switch {
	case known == other || other == null && known.sort() == reference:
		return known
	case !known.isInitialized() || !other.isInitialized():
		return top
	case known == null:
		return other
	case known.holdsReferences() && other.holdsReferences():
		return v.unite(known-dimension, other-dimension) + dimension
	case known.isArray() || other.isArray() || known == object || v.load(known).IsInterface() || other == object:
		return object
	}
	common, c := v.load(known), v.load(other)
	for ; !c.IsSubtypeOf(common); common = common.Super.Get() {
		v.spend(1)
	}
	switch {
	case common == v.load(known):
		return known
	case common == c:
		return other
	case common.Super.Get() == nil:
		return object
	}
	return v.typeOfClass(common)
}

// typeOfClass returns a type that means c, though its name may mean another class to the code being verified.
func (v *verifier) typeOfClass(c *core.Class) vtype {
	v.spend(len(v.names))
	for i := range v.names {
		if v.names[i].class == c {
			return reference.with(firstName + i)
		}
	}
	return reference.with(v.addName(name{c.Name.Get().String(), c}))
}
