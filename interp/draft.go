package interp

import (
	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/loader"
)

// Prepare leaves the methods of a draft with their decoded code and its profile, with no compiled code or
// Go body, and with only the links that hold in any process. The loader has prepared the draft.
func Prepare(kept loader.Kept) {
	for c := range kept.All() {
		for methods, i := c.Methods.All(), 0; i < len(methods); i++ {
			method := &methods[i]
			method.Entry.Store(0)
			method.Native.Store(0)
			if body := code.BodyOf(method); body != nil {
				body.Fueled = 0
				body.ForgetClasses(func(id core.ClassID) bool { return id > code.ManyTypes && !kept.Has(id) })
				unlinkAll(method, body)
			}
		}
	}
}

func unlinkAll(method *core.Method, body *code.Body) {
	for insns, at := body.Insns.All(), 0; at < len(insns); at++ {
		in := &insns[at]
		switch in.Op {
		case code.Loop:
			in.Y = 0
		case bc.Invokedynamic:
			in.Call().Failure = 0
		}
		if !IsRelinked(method, in) {
			continue
		}
		switch op := in.Op; {
		case op >= code.CallStatic && op <= code.CallVirtual:
			// The target stays, for Machine.linkCall to tell whether the inline cache still applies.
			in.Op, in.Call().Appendix = bc.Op(method.Code.All()[body.BCIs.All()[at]]), 0
		case op == code.Cast || op == code.InstanceOf:
			in.Op, in.X = unlinkedOps[op], 0
		default:
			in.Op, in.X, in.Y = unlinkedOps[op], 0, 0
		}
	}
}

// unlinkedOps gives the bytecode behind each quickened instruction other than a call.
var unlinkedOps = [256]code.Op{
	code.Const: bc.Ldc, code.LoadRoot: bc.Ldc,
	code.Get32: bc.Getfield, code.Get64: bc.Getfield, code.GetAny: bc.Getfield,
	code.Put32: bc.Putfield, code.Put64: bc.Putfield, code.PutRef: bc.Putfield, code.PutAny: bc.Putfield,
	code.GetStatic: bc.Getstatic, code.PutStatic: bc.Putstatic,
	code.NewObject: bc.New, code.NewArray: bc.Anewarray, code.Cast: bc.Checkcast, code.InstanceOf: bc.Instanceof,
}

// IsRelinked reports whether an instruction has been quickened, and will have to be again in a process
// that gets it from the start-up cache.
func IsRelinked(method *core.Method, in *code.Insn) bool {
	switch op := in.Op; {
	case (op == code.Const || op == code.LoadRoot) && in.Pool() == 0:
		return false // it was decoded so
	case op == code.NewArray && core.MemoryOf(method).Class(core.ClassID(in.X)).Shape == core.ShapePrimitiveArray:
		return false
	case op >= code.CallStatic && op <= code.CallVirtual || unlinkedOps[op] != 0:
		return !loader.EntryLasts(method.Class.Get(), in.Pool())
	default:
		return false
	}
}

// LinkOf sums up what an instruction has been linked to, apart from any object.
func LinkOf(in *code.Insn) core.Slot {
	switch op := in.Op; {
	case op >= code.CallStatic && op <= code.CallVirtual:
		call := in.Call()
		return core.Slot(call.Target) | core.Slot(call.Named)<<32
	case op == code.LoadRoot:
		return 0
	case op == code.Cast || op == code.InstanceOf:
		return core.IntSlot(in.X)
	default:
		return in.Bits()
	}
}
