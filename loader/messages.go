package loader

import (
	"fmt"
	"strings"

	"github.com/weft-jvm/weft/core"
)

// The phrases of this file are those from which HotSpot builds its messages.

// CastError returns the ClassCastException for an instance of from that is no instance of to.
func CastError(from, to *core.Class) error {
	return core.ClassCastException.Errorf("class %v cannot be cast to class %v (%s)", from, to, whereAre(from, to))
}

func whereIs(c *core.Class) string { return fmt.Sprintf("%v is in %s", c, home(c.Module())) }

// lineageOf is whereIs with the parent of a loader that is not the JDK's.
func lineageOf(c *core.Class) string {
	if loader := c.Loader(); !loader.Builtin {
		return whereIs(c) + ", parent loader " + loader.Parent.Get().Title.Get().String()
	}
	return whereIs(c)
}

func whereAre(a, b *core.Class) string {
	if a.Module() == b.Module() {
		return fmt.Sprintf("%v and %v are in %s", a, b, home(a.Module()))
	}
	return whereIs(a) + "; " + whereIs(b)
}

func home(m *core.Module) string {
	title := "unnamed module"
	if name := m.Name.Get(); name != nil {
		title = "module " + name.String()
		if version := m.Version.Get(); version != nil && !isPartOfJDK(m) {
			title += "@" + version.String()
		}
	}
	return title + " of loader " + m.Loader.Get().Title.Get().String()
}

func isPartOfJDK(m *core.Module) bool {
	location := m.Location.Get()
	return location != nil && m.Loader.Get().Privileged &&
		(strings.HasPrefix(location.String(), "jrt:/java.") || strings.HasPrefix(location.String(), "jrt:/jdk."))
}

func kindOfClass(c *core.Class) string {
	switch {
	case c.IsInterface():
		return "interface"
	case c.Access.Has(core.AccAbstract):
		return "abstract class"
	default:
		return "class"
	}
}

// SourceSignature spells a method as in void java.lang.Object.wait(long, int).
func SourceSignature(m *core.Method) string {
	return signatureIn(m.Class.Get(), m.Name.Get(), m.Descriptor.Get())
}

func signatureIn(c *core.Class, name, descriptor *core.Symbol) string {
	return spellMethod(c.String()+"."+name.String(), descriptor.String())
}

func spellMethod(name, descriptor string) string {
	var parameters []string
	for parameter := range core.Parameters(descriptor) {
		parameters = append(parameters, core.SourceName(parameter))
	}
	return core.SourceName(core.ResultOf(descriptor)) + " " + name + "(" + strings.Join(parameters, ", ") + ")"
}

// restrictions spells the flags that HotSpot mentions when it denies access to a member.
func restrictions(access core.Access) (words string) {
	if access.Has(core.AccAbstract) {
		words = "abstract "
	}
	if access.Has(core.AccProtected) {
		words += "protected "
	}
	if access.Has(core.AccPrivate) {
		words += "private "
	}
	return words
}

func staticOrNot(static bool) string {
	if static {
		return "static"
	}
	return "non-static"
}
