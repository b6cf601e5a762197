package verify

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

// ownerOf returns the class in a member reference.
func (v *verifier) ownerOf(i core.PoolIndex) vtype { return v.classAt(v.class.Pool.All()[i].First) }

// means reports whether t has the name of c, which may be nil.
func (v *verifier) means(t vtype, c *core.Class) bool {
	return c != nil && !t.isArray() && v.names[t.payload()-firstName].text == c.Name.Get().String()
}

// isSuperclass reports whether a superclass of the class being verified has the name of t.
func (v *verifier) isSuperclass(t vtype) bool {
	super := v.class.Super.Get()
	for ; super != nil && !v.means(t, super); super = super.Super.Get() {
		v.spend(1)
	}
	return super != nil
}

func (v *verifier) accessField() {
	in := v.in
	_, field := v.signatureAt(in.entry())
	stores := in.Op == bc.Putstatic || in.Op == bc.Putfield
	if stores {
		v.pop(field, badFieldAccess)
	}
	if in.Op == bc.Getfield || in.Op == bc.Putfield {
		owner := v.ownerOf(in.entry())
		if n := len(v.stack); stores && n > 0 && v.stack[n-1] == uninitializedThis && owner == v.this && v.declaresField() {
			v.popSlot()
		} else if !v.mayUseOn(v.pop(owner, badFieldAccess), owner) {
			v.fail(badProtectedUse, bc.Getfield)
		}
	}
	if !stores {
		v.push(field)
	}
}

// declaresField reports whether the instruction's field is the class's own, which a constructor may set early.
func (v *verifier) declaresField() bool {
	name, descriptor := v.class.NameAndTypeAt(v.in.entry())
	v.spend(int(v.class.Fields.Len))
	f := v.host.Field(v.class, name, descriptor)
	return f != nil && f.Class.Get() == v.class.Declared()
}

// mayUseOn applies JVMS 4.10.1.8: a protected member of a superclass in another package may be used only on
// instances of the class being verified.
func (v *verifier) mayUseOn(receiver, owner vtype) bool {
	if receiver == v.this || !v.isSuperclass(owner) || !v.class.IsSubtypeOf(v.load(owner)) {
		return true
	}
	var member *core.Member
	c := v.load(owner)
	name, descriptor := v.class.NameAndTypeAt(v.in.entry())
	v.spend(int(c.Fields.Len + c.Methods.Len))
	if v.tagAt(v.in.entry()) == core.TagFieldref {
		if f := v.host.Field(c, name, descriptor); f != nil {
			member = &f.Member
		}
	} else if m := v.host.Method(c, name, descriptor); m != nil {
		member = &m.Member
	}
	switch {
	case member == nil || !member.Access.Has(core.AccProtected) || member.Class.Get().Package.Get() == v.class.Package.Get():
		return true
	case receiver.isArray() && owner == object && name.String() == "clone":
		return true
	default:
		return receiver != object && v.assignable(receiver, v.this)
	}
}

func (v *verifier) invoke() {
	in := v.in
	parameters, result := v.signatureAt(in.entry())
	for _, parameter := range slices.Backward(parameters) {
		v.pop(parameter, badArgument)
	}
	switch in.Op {
	case bc.Invokevirtual:
		if owner := v.ownerOf(in.entry()); !v.mayUseOn(v.pop(owner, badReceiver), owner) {
			v.fail(badProtectedUse, in.Op)
		}
	case bc.Invokeinterface:
		v.pop(v.ownerOf(in.entry()), badReceiver)
	case bc.Invokespecial:
		if name, _ := v.class.NameAndTypeAt(in.entry()); name.String() == core.ConstructorName {
			v.construct(v.ownerOf(in.entry()))
		} else {
			v.pop(v.this, badReceiver)
		}
	}
	if result != top {
		v.push(result)
	}
}

func (v *verifier) construct(owner vtype) {
	switch fresh := v.popAnyReference(); fresh.sort() {
	case uninitializedThis:
		if owner != v.this && !v.means(owner, v.class.Super.Get()) {
			v.fail(badSuperCall)
		}
		v.replace(fresh, v.this)
		v.constructing, v.handlersStale = false, true
	case uninitialized:
		// A stack map may speak of a new that lies ahead, and has not been checked.
		made := v.at(fresh.payload()).entry()
		if v.tagAt(made) != core.TagClass || v.classAt(made) != owner {
			v.fail(wrongConstructor)
		}
		if !v.mayUseOn(owner, owner) {
			v.fail(badProtectedNew)
		}
		v.replace(fresh, owner)
	default:
		v.fail(notUninitialized)
	}
}
