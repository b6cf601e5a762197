package jit

import (
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
)

// Calls name the original of a redefined method, so the code of its replacement is entered through both records.
// Only code that has translated a method depends on its edition. A loop of an obsolete method may still be compiled,
// for the frames that are in it.

// Redefined implements [loader.Dependents].
func (c *Compiler) Redefined() {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.redefined = true
	for _, v := range c.versions {
		if c.isObsolete(v) {
			c.invalidate(v)
		}
	}
}

// isObsolete needs the compiler's lock.
func (c *Compiler) isObsolete(v *version) bool {
	return c.redefined && (v.translated == nil || slices.ContainsFunc(v.translated, (*core.Method).IsObsolete))
}

func setEntry(method *core.Method, entry uint32) {
	method.Entry.Store(entry)
	loader.Counterpart(method, method.Class.Get()).Entry.Store(entry)
}
