package lang

import (
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

const stackWalkerBase = "java/lang/StackStreamFactory$AbstractStackWalker"

// walkMode is a set of the mode bits of StackStreamFactory.
type walkMode int64

const (
	fillClassesOnly  walkMode = 0x2
	getCallerClass   walkMode = 0x4
	showHiddenFrames walkMode = 0x20
	fillLiveFrames   walkMode = 0x100
)

type frameInfoFields struct {
	member *native.Field[core.Handle]
	bci    *native.Field[int32]
}

func newFrameInfoFields() frameInfoFields {
	const class = "java/lang/StackFrameInfo"
	return frameInfoFields{native.FieldOf[core.Handle](class, "memberName"), native.FieldOf[int32](class, "bci")}
}

// stackWalk is one call of StackWalker.walk. The frames under that call cannot change while it lasts,
// so they are read once and handed out in batches.
type stackWalk struct {
	mode   walkMode
	unread []frame
	frameInfoFields
}

func bindWalker(c *native.Class) {
	var open sync.Map // of *stackWalk, by the anchor that Java was given
	var lastAnchor atomic.Int64
	info := newFrameInfoFields()
	consume := native.MethodOf(stackWalkerBase, "doStackWalk", "(JIIII)Ljava/lang/Object;")

	native.Func6(c, "callStackWalk", func(e native.Env, this core.Handle, mode walkMode, skip, batch, start int32, buffer core.Handle) (core.Handle, error) {
		if mode&fillLiveFrames != 0 {
			return core.Handle{}, core.UnsupportedOperationException.Errorf("weft cannot show the locals and operands of a frame")
		}
		frames := walkedFrames(e, mode)
		walk := &stackWalk{mode, frames[min(int(skip), len(frames)):], info}
		end, err := walk.fill(e, buffer, start, batch)
		if err != nil {
			return core.Handle{}, err
		}
		anchor := lastAnchor.Inc()
		open.Store(anchor, walk)
		defer open.Delete(anchor)
		return consume.CallObject(e, native.Arg(this), native.Arg(anchor), native.Arg(skip), native.Arg(batch), native.Arg(start), native.Arg(end))
	})
	native.Func6(c, "fetchStackFrames", func(e native.Env, _ core.Handle, _ walkMode, anchor int64, batch, start int32, buffer core.Handle) (int32, error) {
		walk, found := open.Load(anchor)
		if !found {
			return 0, core.InternalError.Errorf("doStackWalk: corrupted buffers")
		}
		return walk.(*stackWalk).fill(e, buffer, start, batch)
	})
}

func walkedFrames(e native.Env, mode walkMode) []frame {
	const usualDepth = 32
	frames := make([]frame, 0, usualDepth)
	showsHidden, inWalker := mode&(showHiddenFrames|getCallerClass) == showHiddenFrames, true
	for a := range e.Machine.Stack(e.Thread) {
		inWalker = inWalker && isWalkerClass(a.Method.Class.Get())
		if !inWalker && (showsHidden || !a.Method.Is(core.HiddenFrame)) {
			frames = append(frames, frameOf(a))
		}
	}
	return frames
}

func isWalkerClass(c *core.Class) bool {
	super := c.Super.Get()
	return nameOf(c) == "java/lang/StackWalker" || nameOf(c) == stackWalkerBase || super != nil && nameOf(super) == stackWalkerBase
}

// fill describes the next frames in buffer, from start on, and returns the index after the last.
func (w *stackWalk) fill(e native.Env, buffer core.Handle, start, batch int32) (int32, error) {
	count := min(int(batch), len(w.unread), e.Length(buffer)-int(start))
	for i, f := range w.unread[:count] {
		method, at := f.method(e.Arena.Memory), int(start)+i
		if w.mode&getCallerClass != 0 && i == 0 && method.Is(core.CallerSensitive) {
			return 0, core.UnsupportedOperationException.Errorf("StackWalker::getCallerClass called from @CallerSensitive %v method", method)
		}
		if w.mode&fillClassesOnly != 0 {
			e.SetElement(buffer, at, e.Mirror(method.Class.Get()))
			continue
		}
		info := e.Element(buffer, at)
		w.bci.Set(e, info, int32(max(f.bci(), 0)))
		if err := e.Loader.SetMemberTarget(e.Thread, w.member.Get(e, info), loader.CallOf(method)); err != nil {
			return 0, err
		}
	}
	w.unread = w.unread[count:]
	return start + int32(count), nil
}
