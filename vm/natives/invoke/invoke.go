// Package invoke holds the natives of java.lang.invoke: it resolves MemberNames and retargets call sites.
// The calls in the other direction, which link handles and sites, are the loader's.
package invoke

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/classes"
)

// Register binds the package's natives.
func Register(r *native.Registry, reflection *classes.Reflection) {
	r.Class("java/lang/invoke/MethodHandleNatives", func(c *native.Class) {
		// Compiled code is discarded by the VM as a whole, so a site's context has nothing to release.
		c.Nothing("registerNatives", "clearCallSiteContext")
		c.Constant("getNamedCon", 0) // the list of constants to cross-check is empty
		newMemberNames(reflection).bind(c)
		bindCallSites(c)
	})
	// The interpreter never calls these declarations; only reflection can.
	r.Class("java/lang/invoke/MethodHandle", func(c *native.Class) {
		for _, name := range []string{"invoke", "invokeExact"} {
			c.Raw(name, func(native.Env, []core.Slot) (core.Slot, error) {
				return 0, core.UnsupportedOperationException.Errorf("MethodHandle.%s cannot be invoked reflectively", name)
			})
		}
	})
}

func bindCallSites(c *native.Class) {
	target := native.FieldOf[core.Handle]("java/lang/invoke/CallSite", "target")
	for _, name := range []string{"setCallSiteTargetNormal", "setCallSiteTargetVolatile"} {
		native.Proc2(c, name, func(e native.Env, site, handle core.Handle) error {
			jmm.Issue(jmm.StoreFence)
			target.Set(e, site, handle)
			jmm.Issue(jmm.FullFence)
			e.CallSiteChanged(e.Thread)
			return nil
		})
	}
}
