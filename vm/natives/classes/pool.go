package classes

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

func (r *Reflection) newConstantPool(e native.Env, class *core.Class) (core.Handle, error) {
	if class.Pool.Len == 0 {
		return core.Handle{}, nil
	}
	pool, err := e.NewObject(constantPoolClass)
	if err == nil {
		r.poolClass.Set(e, pool, e.Mirror(class))
	}
	return pool, err
}

// checkEntry makes sure that there is an entry at index, and that it has one of the tags if any are given.
func checkEntry(e native.Env, class *core.Class, index int32, tags ...core.Tag) (*core.Constant, error) {
	switch constant := e.Loader.ReflectedConstant(class, int(index)); {
	case constant == nil:
		return nil, core.IllegalArgumentException.Errorf("Constant pool index out of bounds")
	case len(tags) > 0 && !slices.Contains(tags, constant.Tag):
		return nil, core.IllegalArgumentException.Errorf("Wrong type at constant pool index")
	default:
		return constant, nil
	}
}

// entry is a checked place in a constant pool.
type entry struct {
	*core.Constant
	class *core.Class
	index core.PoolIndex
}

// bindEntry binds a method of ConstantPool that reads an entry with one of the given tags.
func bindEntry[R native.Result](c *native.Class, method string, read func(native.Env, entry) (R, error), tags ...core.Tag) {
	native.Func3(c, method, func(e native.Env, _, mirror core.Handle, index int32) (result R, err error) {
		class := e.Arena.Mirrored(mirror.Ref())
		constant, err := checkEntry(e, class, index, tags...)
		if err != nil {
			return result, err
		}
		return read(e, entry{constant, class, core.PoolIndex(index)})
	})
}

func bindNumber[R native.Result](c *native.Class, method string, tag core.Tag, read func(core.Slot) R) {
	bindEntry(c, method, func(_ native.Env, at entry) (R, error) { return read(core.Slot(at.Value.Load())), nil }, tag)
}

func (r *Reflection) bindConstantPool(c *native.Class) {
	native.Func2(c, "getSize0", func(e native.Env, _, mirror core.Handle) (int32, error) {
		return int32(e.Arena.Mirrored(mirror.Ref()).Pool.Len), nil
	})
	bindEntry(c, "getTagAt0", func(_ native.Env, at entry) (int8, error) { return int8(at.Tag), nil })
	bindNumber(c, "getIntAt0", core.TagInteger, core.Slot.Int)
	bindNumber(c, "getLongAt0", core.TagLong, core.Slot.Long)
	bindNumber(c, "getFloatAt0", core.TagFloat, core.Slot.Float)
	bindNumber(c, "getDoubleAt0", core.TagDouble, core.Slot.Double)
	bindEntry(c, "getUTF8At0", func(e native.Env, at entry) (string, error) {
		return core.At[core.Symbol](e.Arena.Addr(core.Offset(at.Value.Load()))).String(), nil
	}, core.TagUtf8)
	bindEntry(c, "getStringAt0", func(e native.Env, at entry) (core.Handle, error) { return stringAt(e, at.class, at.First) }, core.TagString)
	bindEntry(c, "getClassAt0", func(e native.Env, at entry) (*core.Class, error) {
		return e.Loader.ResolveClass(e.Thread, at.class, at.index)
	}, core.TagClass)
	bindEntry(c, "getClassAtIfLoaded0", func(e native.Env, at entry) (*core.Class, error) {
		return e.Loader.FindLoaded(at.class.Loader(), at.class.ClassNameAt(at.index).String()), nil
	}, core.TagClass)
	bindEntry(c, "getNameAndTypeRefInfoAt0", func(e native.Env, at entry) (core.Handle, error) {
		return e.NewStrings([]string{at.class.Utf8(at.First).String(), at.class.Utf8(at.Second).String()})
	}, core.TagNameAndType)

	members := []core.Tag{core.TagFieldref, core.TagMethodref, core.TagInterfaceMethodref}
	bindEntry(c, "getClassRefIndexAt0", func(_ native.Env, at entry) (int32, error) { return int32(at.First), nil }, members...)
	bindEntry(c, "getNameAndTypeRefIndexAt0", func(_ native.Env, at entry) (int32, error) { return int32(at.Second), nil },
		append(members, core.TagInvokeDynamic)...)
	bindEntry(c, "getMemberRefInfoAt0", func(e native.Env, at entry) (core.Handle, error) {
		name, descriptor := at.class.NameAndTypeAt(at.index)
		return e.NewStrings([]string{at.class.ClassNameAt(at.First).String(), name.String(), descriptor.String()})
	}, members...)
	for suffix, loads := range map[string]bool{"At0": true, "AtIfLoaded0": false} {
		read := func(e native.Env, at entry) (core.Handle, error) { return r.memberAt(e, at, loads) }
		bindEntry(c, "getField"+suffix, read, members[0])
		bindEntry(c, "getMethod"+suffix, read, members[1:]...)
	}
}

// memberAt reflects the member that an entry refers to. Unless loads is set, it gives null if that needs
// a class to be loaded.
func (r *Reflection) memberAt(e native.Env, at entry, loads bool) (core.Handle, error) {
	if !loads && !e.Loader.ResolvesQuietly(at.class, at.First) {
		return core.Handle{}, nil
	}
	named, err := e.Loader.ResolveClass(e.Thread, at.class, at.First)
	if err != nil {
		return core.Handle{}, err
	}
	name, descriptor := at.class.NameAndTypeAt(at.index)
	if at.Tag == core.TagFieldref {
		if f, err := e.Loader.LookUpField(loader.Reference{Named: named, Name: name, Descriptor: descriptor}); err == nil {
			return r.NewField(e, f)
		}
	} else if m := loader.FindMethod(named, name.String(), descriptor.String()); m != nil {
		return r.NewExecutable(e, m)
	}
	return core.Handle{}, core.ExceptionClass("java/lang/RuntimeException").Errorf("Unable to look up %v in target class", name)
}
