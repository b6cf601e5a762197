package snapshot

import (
	"slices"
	"strconv"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/loader"
)

// Site is a place in a method. The zero Site is an unknown one.
type Site interp.Activation

// IsKnown reports whether the site is not the zero one.
func (s Site) IsKnown() bool { return s.Method != nil }

// String gives the site as a line of a thread dump has it after "at ".
func (s Site) String() string {
	class := s.Method.Class.Get()
	where := loader.SourceFile(class)
	if s.Method.Access.Has(core.AccNative) {
		where = "Native Method"
	} else if where == "" {
		where = "Unknown Source"
	} else if line := loader.LineAt(s.Method, max(s.BCI, 0)); line >= 0 {
		where += ":" + strconv.Itoa(line)
	}
	if module := class.Module(); module.IsNamed() {
		version := "/"
		if v := module.Version.Get(); v != nil {
			version = "@" + v.String() + "/"
		}
		where = module.Name.Get().String() + version + where
	}
	return SymbolText(class.String() + "." + s.Method.Name.Get().String() + "(" + where + ")")
}

// OwnSite returns the newest frame of t's that is not the boot loader's or, if all are, the newest.
func (t *Thread) OwnSite() Site {
	for _, f := range t.Frames {
		if !f.Method.Is(core.HiddenFrame) && !f.Method.Class.Get().Loader().IsBoot() {
			return f.Site
		}
	}
	if len(t.Frames) == 0 {
		return Site{}
	}
	return t.Frames[0].Site
}

// MonitorSite returns where t, whose stack has been read, first entered a monitor that it holds.
func (t *Thread) MonitorSite(object core.Ref) Site {
	for _, f := range slices.Backward(t.Frames) {
		depth := slices.IndexFunc(f.Locked, func(o Object) bool { return o.Ref == object })
		if depth < 0 {
			continue
		}
		var entries []int
		if code.HoldsOwnLock(f.Method) {
			entries = []int{0}
		}
		// The counts differ if the compiler has removed a lock, or the code does not nest its locks.
		if entries = append(entries, openEntries(f.Method.Code.All(), f.Method.Handlers.All(), f.BCI)...); len(entries) == len(f.Locked) {
			return Site{f.Method, entries[depth]}
		}
		break
	}
	return Site{}
}

// openEntries follows control through a method to an instruction, and returns the monitorenter
// instructions on the way that no monitorexit has matched, outermost first.
func openEntries(code []byte, handlers []core.Handler, target int) []int {
	type path struct {
		bci  int
		open []int
	}
	seen := make([]bool, len(code))
	for pending := []path{{}}; len(pending) > 0; pending = pending[1:] {
		bci, open := pending[0].bci, pending[0].open
		if bci == target {
			return open
		}
		if bci >= len(code) || seen[bci] {
			continue
		}
		seen[bci] = true
		in, err := bytecode.Read(code, bci)
		if err != nil {
			continue
		}
		for _, h := range handlers {
			if int(h.Start) <= bci && bci < int(h.End) {
				if pending = append(pending, path{int(h.Target), open}); h.CatchType == 0 {
					break
				}
			}
		}
		if in.Op == bytecode.Monitorenter {
			open = append(slices.Clip(open), bci)
		} else if in.Op == bytecode.Monitorexit && len(open) > 0 {
			open = open[:len(open)-1]
		}
		if in.Op.FallsThrough() || in.Op == bytecode.Jsr {
			pending = append(pending, path{in.Next, open})
		}
		if in.Op.IsJump() || in.Op == bytecode.Tableswitch || in.Op == bytecode.Lookupswitch {
			pending = append(pending, path{in.Target, open})
		}
		for _, c := range in.Cases {
			pending = append(pending, path{c.Target, open})
		}
	}
	return nil
}
