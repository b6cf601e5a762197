package loader

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/verify"
	"github.com/weft-jvm/weft/threads"
)

// EnableVerifier has classes verified when they are linked. Those of the JDK are left out unless it is included.
func (l *Loader) EnableVerifier(includeJDK bool) { l.verifies, l.verifiesJDK = true, includeJDK }

func (l *Loader) verify(t *threads.Thread, c *core.Class) error {
	// The accessors that reflection generates break the rules on purpose, and only the JDK can define one.
	if !l.verifies || c.Methods.Len == 0 || c.Is(core.MagicAccessor) || !l.verifiesJDK && l.belongsToJDK(c) {
		return nil
	}
	return verify.Class(c, verifierHost{l, t})
}

func (l *Loader) belongsToJDK(c *core.Class) bool {
	m := c.Module()
	if m == &l.javaBase {
		return true
	}
	location := m.Location.Get()
	return location != nil && c.Loader().Builtin &&
		(strings.HasPrefix(location.String(), "jrt:/java.") || strings.HasPrefix(location.String(), "jrt:/jdk."))
}

type verifierHost struct {
	loader *Loader
	thread *threads.Thread
}

func (h verifierHost) Load(from *core.Class, name string) (*core.Class, error) {
	return h.loader.require(h.thread, from.Loader(), h.loader.InternFor(core.OffsetOf(from), name))
}

func (verifierHost) Field(c *core.Class, name, descriptor *core.Symbol) *core.Field {
	return lookUpField(c, name, descriptor)
}

func (verifierHost) Method(c *core.Class, name, descriptor *core.Symbol) *core.Method {
	return lookUpMethod(c, name, descriptor)
}

func (verifierHost) CodeAttributes(m *core.Method) []byte {
	return readerAt(m.Class.Get(), codeAttributes(m))
}
