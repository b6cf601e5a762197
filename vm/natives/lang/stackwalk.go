package lang

import (
	"sync"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	stackWalkerBase = "java/lang/StackStreamFactory$AbstractStackWalker"
	frameInfoClass  = "java/lang/StackFrameInfo"
)

// walkMode is a set of the mode bits of StackStreamFactory.
type walkMode int64

const (
	fillClassesOnly  walkMode = 0x2
	getCallerClass   walkMode = 0x4
	showHiddenFrames walkMode = 0x20
	fillLiveFrames   walkMode = 0x100
)

// frameInfos reads and writes the library's descriptions of frames. Up to JDK 21 one has a MemberName;
// in 25 it has a class or a ResolvedMethodName, and flags of its own.
type frameInfos struct {
	member, subject *native.Field[core.Handle]
	bci, flags      *native.Field[int32]
}

func newFrameInfos() frameInfos {
	const base = "java/lang/ClassFrameInfo"
	return frameInfos{
		native.FieldOf[core.Handle](frameInfoClass, "memberName"), native.FieldOf[core.Handle](base, "classOrMemberName"),
		native.FieldOf[int32](frameInfoClass, "bci"), native.FieldOf[int32](base, "flags"),
	}
}

func (f frameInfos) read(e native.Env, info core.Handle) interp.Activation {
	a := interp.Activation{BCI: int(f.bci.Get(e, info))}
	if e.JDK.Release < jdk.Release25 {
		a.Method = e.Loader.MemberTarget(f.member.Get(e, info).Ref())
	} else {
		a.Method = e.Loader.ResolvedTarget(f.subject.Get(e, info).Ref())
	}
	return a
}

// write describes a frame in an element of a walker's buffer.
func (f frameInfos) write(e native.Env, buffer core.Handle, at int, described frame, classOnly bool) (err error) {
	method, info := described.method(e.Arena.Memory), e.Element(buffer, at)
	subject := e.Mirror(method.Class.Get())
	if !classOnly {
		f.bci.Set(e, info, int32(max(described.bci(), 0)))
	}
	switch {
	case e.JDK.Release < jdk.Release25 && classOnly:
		e.SetElement(buffer, at, subject)
		return nil
	case e.JDK.Release < jdk.Release25:
		return e.Loader.SetMemberTarget(e.Thread, f.member.Get(e, info), loader.CallOf(method))
	case !classOnly:
		subject, err = e.Hold(e.Loader.NewResolvedMethod(e.Thread, method))
	}
	const walkersOwn = -1 << loader.MemberKindShift
	f.subject.Set(e, info, subject)
	f.flags.Set(e, info, f.flags.Get(e, info)&walkersOwn|loader.MemberFlags(method))
	return err
}

func bindFrameInfo(c *native.Class) {
	infos := newFrameInfos()
	name, descriptor := native.FieldOf[core.Handle](frameInfoClass, "name"), native.FieldOf[core.Handle](frameInfoClass, "type")
	native.Proc1(c.InSomeReleases(), "expandStackFrameInfo", func(e native.Env, this core.Handle) error {
		method := infos.read(e, this).Method
		for field, text := range map[*native.Field[core.Handle]]*core.Symbol{name: method.Name.Get(), descriptor: method.Descriptor.Get()} {
			value, err := e.Loader.InternText(e.Thread, text.String())
			if err != nil {
				return err
			}
			if field.Get(e, this).IsNull() {
				field.Set(e, this, value)
			}
		}
		return nil
	})
}

// stackWalk is one call of StackWalker.walk. The frames under that call cannot change while it lasts,
// so they are read once and handed out in batches.
type stackWalk struct {
	mode   walkMode
	unread []frame
}

type walkers struct {
	frameInfos
	open       sync.Map // of *stackWalk, by the anchor that Java was given
	lastAnchor atomic.Int64
	consume    *native.Method
}

func bindWalker(c *native.Class) {
	w := &walkers{frameInfos: newFrameInfos(), consume: native.MethodOf(stackWalkerBase, "doStackWalk", "(JIIII)Ljava/lang/Object;")}
	c = c.InSomeReleases()
	native.Func6(c, "callStackWalk", w.begin)
	native.Func8(c, "callStackWalk", beginAmongContinuations[walkMode](w))
	native.Func8(c, "callStackWalk", beginAmongContinuations[int32](w))
	native.Func6(c, "fetchStackFrames", func(e native.Env, _ core.Handle, _ walkMode, anchor int64, batch, start int32, buffer core.Handle) (int32, error) {
		count, err := w.fetch(e, anchor, buffer, start, batch)
		return start + count, err
	})
	native.Func7(c, "fetchStackFrames", func(e native.Env, _ core.Handle, _ int32, anchor int64, _, batch, start int32, buffer core.Handle) (int32, error) {
		return w.fetch(e, anchor, buffer, start, batch)
	})
}

// beginAmongContinuations adapts begin to the releases that have continuations, of which weft makes none.
func beginAmongContinuations[M walkMode | int32](w *walkers) func(native.Env, core.Handle, M, int32, core.Handle, core.Handle, int32, int32, core.Handle) (core.Handle, error) {
	return func(e native.Env, this core.Handle, mode M, skip int32, _, _ core.Handle, batch, start int32, buffer core.Handle) (core.Handle, error) {
		return w.begin(e, this, walkMode(mode), skip, batch, start, buffer)
	}
}

func (w *walkers) begin(e native.Env, this core.Handle, mode walkMode, skip, batch, start int32, buffer core.Handle) (core.Handle, error) {
	if mode&fillLiveFrames != 0 {
		return core.Handle{}, core.UnsupportedOperationException.Errorf("weft cannot show the locals and operands of a frame")
	}
	frames, anchor := walkedFrames(e, mode), w.lastAnchor.Inc()
	w.open.Store(anchor, &stackWalk{mode, frames[min(int(skip), len(frames)):]})
	defer w.open.Delete(anchor)
	count, err := w.fetch(e, anchor, buffer, start, batch)
	if err != nil {
		return core.Handle{}, err
	}
	if e.JDK.Release >= jdk.Release25 {
		batch = count
	}
	return w.consume.CallObject(e, native.Arg(this), native.Arg(anchor), native.Arg(skip), native.Arg(batch), native.Arg(start), native.Arg(start+count))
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

// fetch describes a walk's next frames in buffer, from start on, and returns their number.
func (w *walkers) fetch(e native.Env, anchor int64, buffer core.Handle, start, batch int32) (int32, error) {
	found, _ := w.open.Load(anchor)
	walk, isOpen := found.(*stackWalk)
	if !isOpen {
		return 0, core.InternalError.Errorf("doStackWalk: corrupted buffers")
	}
	count := min(int(batch), len(walk.unread), e.Length(buffer)-int(start))
	for i, f := range walk.unread[:count] {
		if method := f.method(e.Arena.Memory); walk.mode&getCallerClass != 0 && i == 0 && method.Is(core.CallerSensitive) {
			return 0, core.UnsupportedOperationException.Errorf("StackWalker::getCallerClass called from @CallerSensitive %v method", method)
		}
		if err := w.write(e, buffer, int(start)+i, f, walk.mode&fillClassesOnly != 0); err != nil {
			return 0, err
		}
	}
	walk.unread = walk.unread[count:]
	return int32(count), nil
}
