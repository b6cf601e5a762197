package classfile

import (
	"cmp"
	"slices"

	"github.com/weft-jvm/weft/core"
)

// local is what identifies an entry of a LocalVariableTable or a LocalVariableTypeTable.
type local struct {
	start, length, slot uint16
	name                core.PoolIndex
}

func (l local) key() uint64 {
	return uint64(l.slot)<<48 | uint64(l.start)<<32 | uint64(l.length)<<16 | uint64(l.name)
}

func compareLocals(a, b local) int { return cmp.Compare(a.key(), b.key()) }

const localSize = 10

// parseLocals appends the entries of a table. A generic one has signatures in the place of descriptors.
func (f *File) parseLocals(entries []local, generic bool, end, codeLength, slots int) []local {
	table := "LocalVariableTable"
	if generic {
		table = "LocalVariableTypeTable"
	}
	count := int(f.u2())
	if end-f.at != count*localSize {
		f.rejectIn("%s has wrong length", table)
	}
	for range count {
		l := local{start: f.u2(), length: f.u2(), name: core.PoolIndex(f.u2())}
		signature := core.PoolIndex(f.u2())
		switch l.slot = f.u2(); {
		case int(l.start) >= codeLength:
			f.rejectIn("Invalid start_pc %d in %s", l.start, table)
		case int(l.start)+int(l.length) > codeLength:
			f.rejectIn("Invalid length %d in %s", l.length, table)
		case f.tag(l.name) != core.TagUtf8:
			f.rejectIn("Name index %d in %s has bad constant type", l.name, table)
		case f.tag(signature) != core.TagUtf8:
			f.rejectIn("Signature index %d in %s has bad constant type", signature, table)
		}
		last := int(l.slot)
		if generic {
			f.checkFieldName(f.Utf8(l.name))
		} else if f.checkField(f.Utf8(l.name), f.Utf8(signature)); core.KindOf(f.Utf8(signature)[0]).IsWide() {
			last++
		}
		if last >= slots {
			f.rejectIn("Invalid index %d in %s", l.slot, table)
		}
		entries = append(entries, l)
	}
	return entries
}

// matchLocals checks that a method's tables list no variable twice, and no generic one that is not a plain one too.
func (f *File) matchLocals() {
	if f.Major < Java5 || len(f.locals) == 0 {
		return
	}
	f.sortLocals(f.locals, "LocalVariableTable")
	for _, l := range f.genericLocals {
		if _, found := slices.BinarySearchFunc(f.locals, l, compareLocals); !found {
			f.reject("LVTT entry for '%s' in class file %s does not match any LVT entry", f.Utf8(l.name), f.title())
		}
	}
	f.sortLocals(f.genericLocals, "LocalVariableTypeTable")
}

func (f *File) sortLocals(entries []local, table string) {
	slices.SortFunc(entries, compareLocals)
	for i := 1; i < len(entries); i++ {
		if entries[i] == entries[i-1] {
			f.rejectIn("Duplicated %s attribute entry '%s'", table, f.Utf8(entries[i].name))
		}
	}
}
