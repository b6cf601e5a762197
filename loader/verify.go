package loader

import (
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/verify"
	"github.com/weft-jvm/weft/threads"
)

// EnableVerifier has classes verified when they are linked. Those of the JDK are left out unless it is included.
func (l *Loader) EnableVerifier(includeJDK bool) { l.verifies, l.verifiesJDK = true, includeJDK }

func (l *Loader) verify(t *threads.Thread, c *core.Class) error {
	// The accessors that reflection generates break the rules on purpose, and only the JDK can define one.
	if !l.verifies || c.Methods.Len == 0 || c.Is(core.MagicAccessor) || !l.verifiesJDK && BelongsToJDK(c) {
		return nil
	}
	if same, err := l.findsSameClasses(t, c); same || err != nil {
		return err
	}
	host := &verifierHost{loader: l, thread: t}
	err := verify.Class(c, host)
	if err == nil && c.Fingerprint != 0 {
		verdict := core.New[core.Array[core.ClassID]](l.arena)
		verdict.Fill(l.arena, host.loaded)
		c.Verdict.Set(verdict)
	}
	return err
}

// findsSameClasses loads what the verifier did when it accepted c in an earlier process. Nothing else goes
// into its verdict.
func (l *Loader) findsSameClasses(t *threads.Thread, c *core.Class) (bool, error) {
	verdict := c.Verdict.Get()
	if verdict == nil {
		return false, nil
	}
	for expected := range classesOf(verdict) {
		if found, err := l.require(t, c.Loader(), expected.Name.Get()); found != expected {
			return false, err
		}
	}
	return true, nil
}

// BelongsToJDK reports whether a class is of one of the JDK's own modules.
func BelongsToJDK(c *core.Class) bool {
	m := c.Module()
	if name := m.Name.Get(); name != nil && name.String() == javaBaseName {
		return true
	}
	location := m.Location.Get()
	return location != nil && c.Loader().Builtin &&
		(strings.HasPrefix(location.String(), "jrt:/java.") || strings.HasPrefix(location.String(), "jrt:/jdk."))
}

type verifierHost struct {
	loader *Loader
	thread *threads.Thread
	loaded []core.ClassID
}

func (h *verifierHost) Load(from *core.Class, name string) (*core.Class, error) {
	c, err := h.loader.require(h.thread, from.Loader(), h.loader.InternFor(core.OffsetOf(from), name))
	if err == nil && !slices.Contains(h.loaded, c.ID()) {
		h.loaded = append(h.loaded, c.ID())
	}
	return c, err
}

func (*verifierHost) Field(c *core.Class, name, descriptor *core.Symbol) *core.Field {
	return lookUpField(c, name, descriptor)
}

func (*verifierHost) Method(c *core.Class, name, descriptor *core.Symbol) *core.Method {
	return lookUpMethod(c, name, descriptor)
}

func (*verifierHost) CodeAttributes(m *core.Method) []byte {
	return readerAt(m.Class.Get(), codeAttributes(m))
}
