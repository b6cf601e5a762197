package ssa

import (
	"slices"

	"github.com/weft-jvm/weft/core"
)

// The passes of this file shape operands for the machine, and nothing improves the graph after them.

// farthestNeighbour bounds the constant that is folded into an access.
const farthestNeighbour = 1 << 16

// shareAddresses computes one address for the accesses to neighbouring elements that no safepoint parts.
func shareAddresses(f *Func) {
	for _, b := range f.Blocks {
		start := 0
		for i := 0; i <= len(b.Values); i++ {
			if i == len(b.Values) || b.Values[i].State != nil && b.Values[i].Op != Guard {
				i += shareWithin(f, b, start, i)
				start = i + 1
			}
		}
	}
}

// splitIndex gives an element access's index as a variable and a constant.
func splitIndex(v *Value) (variable *Value, constant int64) {
	if v.Op != LoadElement && v.Op != StoreElement || v.Args[1].IsConst() || v.Args[0].Kind != core.Reference {
		return nil, 0
	}
	// A variable that may be negative would have to be sign-extended.
	if index := v.Args[1]; index.Op == Add && index.Args[1].IsConst() && isIndexLike(index.Args[0], v.Block) {
		if constant = index.Args[1].Integer(); constant >= 0 && constant < farthestNeighbour {
			return index.Args[0], constant
		}
	}
	return v.Args[1], 0
}

func isIndexLike(v *Value, b *Block) bool {
	return rangeOf(v, rangeDepth).min >= 0 || v.strided && v.Block != b && v.Block.Loop.Contains(b)
}

// shareWithin returns the number of values that it has added.
func shareWithin(f *Func, b *Block, start, end int) (added int) {
	for i := start; i < end+added; i++ {
		first := b.Values[i]
		variable, _ := splitIndex(first)
		if variable == nil {
			continue
		}
		array := first.Args[0]
		isNeighbour := func(v *Value) bool {
			other, _ := splitIndex(v)
			return other == variable && v.Args[0] == array && v.Access == first.Access
		}
		rest := b.Values[i : end+added]
		if !slices.ContainsFunc(rest[1:], isNeighbour) {
			continue
		}
		address := f.NewValue(ElementAddress, core.Long, array, variable)
		address.Access, address.Block = first.Access, b
		for _, v := range rest {
			if isNeighbour(v) {
				_, constant := splitIndex(v)
				v.Args[0], v.Args[1] = address, f.Int(int32(constant))
			}
		}
		b.Values = slices.Insert(b.Values, i, address)
		added++
	}
	return added
}

// fuseHeaderLoads lets a test read a length or a class, which nothing else uses, straight from the object.
func fuseHeaderLoads(f *Func) {
	uses := f.UseCounts()
	for _, b := range f.Blocks {
		b.Each(func(v *Value) {
			if v.Op != Guard && v.Op != If || v.Cond >= Disjoint {
				return
			}
			for i, load := range v.Args {
				if load.Op != Length && load.Op != ClassOf || uses[load.ID] != 1 || load.Block != b {
					continue
				}
				if i == 1 {
					v.Cond, v.Args[1] = v.Cond.mirrored(), v.Args[0]
				}
				v.Args[0], v.Fused = load.Args[0], load.Op
				return
			}
		})
	}
}

// coarsenLocks keeps a lock that is released only to be taken again, with no safepoint in between.
func coarsenLocks(f *Func) {
	if !f.RemoveLocks {
		return
	}
	for _, b := range f.Blocks {
		var released []*Value
		for _, v := range b.Values {
			switch last := len(released) - 1; {
			case v.Op == Unlock:
				released = append(released, v)
			case v.Op == Lock && last >= 0 && released[last].Args[0] == v.Args[0]:
				if released[last].Op, released = Invalid, released[:last]; f.removeLock(v) {
					v.Op = Invalid
				}
			case v.State != nil:
				released = nil
			}
		}
		b.dropInvalid()
	}
}
