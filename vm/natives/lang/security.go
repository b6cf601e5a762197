package lang

import (
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/vm/native"
)

const contextClass = "java/security/AccessControlContext"

// accessController computes the protection domains on a stack. Every Thread's constructor asks.
type accessController struct {
	domains, privilegedContext *native.Field[core.Handle]
	isPrivileged, isAuthorized *native.Field[bool]
}

func bindAccessController(c *native.Class) {
	ac := &accessController{
		domains:           native.FieldOf[core.Handle](contextClass, "context"),
		privilegedContext: native.FieldOf[core.Handle](contextClass, "privilegedContext"),
		isPrivileged:      native.FieldOf[bool](contextClass, "isPrivileged"),
		isAuthorized:      native.FieldOf[bool](contextClass, "isAuthorized"),
	}
	inherited := native.FieldOf[core.Ref](threadClass, "inheritedAccessControlContext")
	c.Nothing("ensureMaterializedForStackWalk")
	native.Func1(c, "getProtectionDomain", func(e native.Env, class core.Handle) (core.Ref, error) { return domainOf(e, class), nil })
	native.Func0(c, "getInheritedAccessControlContext", func(e native.Env) (core.Ref, error) {
		return inherited.Get(e, objectOf(e.Thread)), nil
	})
	native.Func0(c, "getStackAccessControlContext", ac.stackContext)
}

func domainOf(e native.Env, mirror core.Handle) core.Ref {
	return e.Heap.LoadRef(mirror.Ref(), int64(e.Loader.Offsets.ProtectionDomain))
}

// stackContext gathers the domains down to the caller of the newest doPrivileged. It returns null if
// that and all above it are the JDK's, and it was given no context.
func (ac *accessController) stackContext(e native.Env) (context core.Handle, err error) {
	var few [4]core.Handle
	domains := few[:0]
	add := func(mirror core.Handle) {
		domain := domainOf(e, mirror)
		if domain != core.Null && !slices.ContainsFunc(domains, func(h core.Handle) bool { return h.Ref() == domain }) {
			domains = append(domains, e.NewHandle(domain))
		}
	}
	var privileged *core.Method
	for a := range e.Machine.Stack(e.Thread) {
		class := a.Method.Class.Get()
		if a.Method.Name.Get().String() == "executePrivileged" && nameOf(class) == "java/security/AccessController" {
			privileged = a.Method
			break
		}
		add(e.Mirror(class))
	}
	var given core.Handle
	if privileged != nil {
		const contextLocal, callerLocal = 1, 2
		context, _ := e.Machine.PeekLocal(e.Thread, privileged, contextLocal)
		caller, found := e.Machine.PeekLocal(e.Thread, privileged, callerLocal)
		if !found {
			return core.Handle{}, core.InternalError.Errorf("cannot read the arguments of %v", privileged)
		}
		if given = e.NewHandle(context.Ref()); caller.Ref() != core.Null {
			add(e.NewHandle(caller.Ref()))
		}
		if len(domains) == 0 && given.IsNull() {
			return core.Handle{}, nil
		}
	}
	if context, err = e.NewObject(contextClass); err != nil {
		return context, err
	}
	ac.privilegedContext.Set(e, context, given)
	ac.isPrivileged.Set(e, context, privileged != nil)
	ac.isAuthorized.Set(e, context, true)
	if len(domains) == 0 {
		return context, nil
	}
	class, err := e.Class("java/security/ProtectionDomain")
	if err != nil {
		return context, err
	}
	array, err := e.NewArrayOf(class, len(domains), func(i int) (core.Handle, error) { return domains[i], nil })
	if err == nil {
		ac.domains.Set(e, context, array)
	}
	return context, err
}

func bindSecurityManager(c *native.Class) {
	native.Func1(c, "getClassContext", func(e native.Env, _ core.Handle) (core.Handle, error) {
		var classes []*core.Class
		for a := range e.Machine.Stack(e.Thread) {
			if !a.Method.Access.Has(core.AccNative) && !loader.IsPlumbing(a.Method) {
				classes = append(classes, a.Method.Class.Get())
			}
		}
		return e.NewArrayOf(e.Loader.Known.Class, len(classes), func(i int) (core.Handle, error) { return e.Mirror(classes[i]), nil })
	})
}

// bindLatestLoader tells deserialisation the loader of the newest frame that is not the JDK's.
func bindLatestLoader(c *native.Class) {
	native.Func0(c, "latestUserDefinedLoader0", func(e native.Env) (core.Handle, error) {
		for a := range e.Machine.Stack(e.Thread) {
			if class := a.Method.Class.Get(); !class.Loader().Privileged && !class.Is(core.MagicAccessor) {
				return e.Arena.Handle(class.Loader().Object), nil
			}
		}
		return core.Handle{}, nil
	})
}

// bindScopes closes a shared memory scope. The library has marked it as closing, which stops new
// accesses, so it is enough to see each thread outside the accessors once.
func bindScopes(c *native.Class) {
	c.Nothing("registerNatives")
	c.Raw("closeScope0", func(e native.Env, _ []core.Slot) (core.Slot, error) { // each release passes something else
		for _, t := range e.Threads.Snapshot() {
			for accessing := true; accessing; {
				accessing = false
				e.Threads.Handshake(e.Thread, t, func() {
					for a := range e.Machine.Stack(t) {
						accessing = accessing || isScopedAccessor(a.Method)
					}
				})
				if err := e.Yield(); err != nil {
					return 0, err
				}
			}
		}
		return core.BoolSlot(true), nil
	})
}

func isScopedAccessor(m *core.Method) bool {
	return nameOf(m.Class.Get()) == "jdk/internal/misc/ScopedMemoryAccess" && strings.HasSuffix(m.Name.Get().String(), "Internal")
}
