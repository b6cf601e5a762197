package classfile

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// The flags that mean something. All others are ignored.
const (
	visibility = core.AccPublic | core.AccPrivate | core.AccProtected
	classFlags = core.AccPublic | core.AccFinal | core.AccSuper | core.AccInterface | core.AccAbstract |
		core.AccSynthetic | core.AccAnnotation | core.AccEnum | core.AccModule
	fieldFlags = visibility | core.AccStatic | core.AccFinal | core.AccVolatile | core.AccTransient |
		core.AccSynthetic | core.AccEnum
	methodFlags = visibility | core.AccStatic | core.AccFinal | core.AccSynchronized | core.AccBridge |
		core.AccVarargs | core.AccNative | core.AccAbstract | core.AccStrict | core.AccSynthetic

	// InnerClassFlags are those of an entry of InnerClasses.
	InnerClassFlags = classFlags&^core.AccModule | visibility | core.AccStatic
)

const maxArgumentSlots = 255

func (f *File) parseMembers(members []Member, badName, badDescriptor string, parse func(*Member)) []Member {
	members = members[:0]
	for range f.u2() {
		members = append(members, Member{
			Access:     core.Access(f.u2()),
			Name:       f.index(core.TagUtf8, badName),
			Descriptor: f.index(core.TagUtf8, badDescriptor),
		})
		m := &members[len(members)-1]
		m.Attributes = f.at
		parse(m)
	}
	return members
}

func (f *File) parseField(m *Member) {
	m.Access &= fieldFlags
	if !f.options.Trusted {
		f.checkFieldFlags(m.Access)
		f.checkField(f.Utf8(m.Name), f.Utf8(m.Descriptor))
	}
	f.parseAttributes(inField, func(name []byte, end int) {
		if string(name) == "ConstantValue" && m.Access.Has(core.AccStatic) {
			f.parseConstantValue(m)
		} else {
			f.parseMemberAttribute(m, name, end)
		}
	})
}

func (f *File) parseConstantValue(m *Member) {
	if m.ConstantValue != 0 {
		f.rejectIn("Duplicate ConstantValue attribute")
	}
	m.ConstantValue = core.PoolIndex(f.u2())
	descriptor := f.Utf8(m.Descriptor)
	wanted := [core.KindCount]core.Tag{
		core.Int: core.TagInteger, core.Long: core.TagLong, core.Float: core.TagFloat, core.Double: core.TagDouble,
		core.Reference: core.TagString,
	}[core.KindOf(descriptor[0]).Widened()]
	if f.tag(m.ConstantValue) != wanted || wanted == core.TagString && string(descriptor) != "Ljava/lang/String;" {
		f.rejectIn("Inconsistent constant value type")
	}
}

func (f *File) parseMethod(m *Member) {
	name, slots := f.Utf8(m.Name), 0
	m.Access &= methodFlags
	if string(name) == core.InitializerName {
		if f.Major >= Java7 && !m.Access.Has(core.AccStatic) {
			f.rejectIn("Method <clinit> is not static")
		}
		m.Access = core.AccStatic
	} else if !f.options.Trusted {
		f.checkMethodFlags(m.Access, name)
	}
	if !f.options.Trusted {
		if slots = f.checkMethod(name, f.Utf8(m.Descriptor)); !m.Access.Has(core.AccStatic) {
			slots++
		}
		if slots > maxArgumentSlots {
			f.rejectIn("Too many arguments in method signature")
		}
	}
	bodiless := m.Access.Has(core.AccNative | core.AccAbstract)
	f.parseAttributes(inMethod, func(name []byte, end int) {
		switch {
		case string(name) != "Code":
			f.parseMemberAttribute(m, name, end)
		case bodiless:
			f.rejectIn("Code attribute in native or abstract methods")
		case m.Code != 0:
			f.rejectIn("Multiple 'Code' attributes")
		case f.options.Trusted:
			m.Code, f.at = f.at, end
		default:
			m.Code = f.at
			f.checkCode(slots)
		}
	})
	if m.Code == 0 && !bodiless {
		f.rejectIn("Absent Code attribute in method that is not native or abstract")
	}
}

func (f *File) checkClassFlags(access core.Access) {
	illegal := access.Has(core.AccAbstract) && access.Has(core.AccFinal)
	if access.Has(core.AccInterface) {
		illegal = illegal || !access.Has(core.AccAbstract) || f.Major >= Java5 && access.Has(core.AccSuper|core.AccEnum)
	} else {
		illegal = illegal || f.Major >= Java5 && access.Has(core.AccAnnotation)
	}
	if illegal && !f.options.Trusted {
		f.reject("Illegal class modifiers in class %s: 0x%X", f.title(), access)
	}
}

func (f *File) checkFieldFlags(access core.Access) {
	const constant = core.AccPublic | core.AccStatic | core.AccFinal
	illegal := conflictingVisibility(access) || access.Has(core.AccFinal) && access.Has(core.AccVolatile)
	if f.Access.Has(core.AccInterface) {
		illegal = illegal || access&constant != constant || access.Has(core.AccTransient) || f.Major >= Java5 && access.Has(core.AccEnum)
	}
	if illegal {
		f.reject("Illegal field modifiers in class %s: 0x%X", f.title(), access)
	}
}

func (f *File) checkMethodFlags(access core.Access, name []byte) {
	var forbidden, required core.Access
	inInterface := f.Access.Has(core.AccInterface)
	if access.Has(core.AccAbstract) {
		forbidden = core.AccFinal | core.AccNative | core.AccPrivate | core.AccStatic
		if f.Major >= Java5 {
			forbidden |= core.AccSynchronized
		}
		if f.Major >= Java5 && f.Major < Java17 {
			forbidden |= core.AccStrict
		}
	}
	switch {
	case string(name) == core.ConstructorName:
		if inInterface {
			f.rejectIn("Interface cannot have a method named <init>")
		}
		forbidden = core.AccStatic | core.AccFinal | core.AccSynchronized | core.AccNative | core.AccAbstract
		if f.Major >= Java5 {
			forbidden |= core.AccBridge
		}
	case inInterface && f.Major < Java8:
		required = core.AccPublic | core.AccAbstract
	case inInterface:
		forbidden |= core.AccProtected | core.AccFinal | core.AccNative | core.AccSynchronized
		if !access.Has(core.AccPrivate) {
			required = core.AccPublic
		}
	}
	if conflictingVisibility(access) || access.Has(forbidden) || access&required != required {
		f.reject("Method %s in class %s has illegal modifiers: 0x%X", name, f.title(), access)
	}
}

func conflictingVisibility(access core.Access) bool {
	return bits.OnesCount16(uint16(access&visibility)) > 1
}

func (f *File) checkUnique(members []Member, kind string) {
	order := func(a, b Member) int {
		return cmp.Or(bytes.Compare(f.Utf8(a.Name), f.Utf8(b.Name)), bytes.Compare(f.Utf8(a.Descriptor), f.Utf8(b.Descriptor)))
	}
	f.sorted = append(f.sorted[:0], members...)
	slices.SortFunc(f.sorted, order)
	for i := 1; i < len(f.sorted); i++ {
		if m := f.sorted[i]; order(f.sorted[i-1], m) == 0 {
			f.rejectIn("Duplicate %s name \"%s\" with signature \"%s\"", kind, f.Utf8(m.Name), f.Utf8(m.Descriptor))
		}
	}
}
