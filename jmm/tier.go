package jmm

import (
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
)

// Tier says how far a checker trusts code. An access has the tier of the code that makes it.
type Tier uint8

// The tiers.
const (
	// Application code sees weak memory, and its races are reported.
	Application Tier = iota
	// Library code, such as HashMap, is treated alike, but its races are laid at its caller's door.
	Library
	// Trusted code races on purpose. It reads the newest value, its loads of references acquire, and
	// none of its accesses is reported.
	Trusted
)

// trusted lists prefixes of the internal names of the JDK's classes. A semicolon ends a name.
var trusted = [...]string{
	"java/util/concurrent/", "java/lang/invoke/", "java/lang/ref/", "java/lang/reflect/", "java/lang/module/",
	"java/lang/Thread", "java/lang/Class", "java/lang/Module", "java/lang/Package", "java/lang/NamedPackage",
	"java/lang/System", "java/lang/Shutdown", "java/lang/ApplicationShutdownHooks", "java/lang/WeakPairMap",
	"java/security/", "java/net/URLClassLoader", "java/util/ResourceBundle", "java/util/ServiceLoader",
	"jdk/internal/", "sun/",
	// No caller can misuse these: they are documented as safe, or race on objects that only they share.
	"java/time/", "java/util/logging/", "java/util/zip/Inflater;", "java/util/zip/Deflater;", "java/util/zip/ZipFile", "java/util/jar/JarFile",
	"java/io/ClassCache", "java/io/ObjectStreamClass", "java/text/FieldPosition", "java/net/InetAddress", "javax/crypto/JceSecurity",
}

// IsJDK reports whether a class is part of the class library.
func IsJDK(c *core.Class) bool {
	l := c.Loader()
	return l.Privileged || l.Builtin && c.Module().IsNamed() && strings.HasPrefix(c.Module().Name.Get().String(), "jdk.")
}

// TierOf returns the tier of a class's code.
func TierOf(c *core.Class) Tier {
	switch {
	case !IsJDK(c):
		return Application
	case hasPrefix(c, trusted[:]):
		return Trusted
	default:
		return Library
	}
}

// conduits are the classes that pass an access on to Unsafe, or make it, in the mode that their caller chose.
var conduits = [...]string{
	"jdk/internal/misc/Unsafe", "jdk/internal/misc/ScopedMemoryAccess", "sun/misc/Unsafe", "jdk/internal/reflect/Unsafe",
	"java/lang/reflect/Field", "java/lang/invoke/VarHandle", "java/lang/invoke/LambdaForm", "java/lang/invoke/DirectMethodHandle",
	"java/lang/invoke/Invokers", "java/util/concurrent/atomic/Atomic",
}

// IsConduit reports whether an access that a class makes through Unsafe belongs to the class's caller.
func IsConduit(c *core.Class) bool { return c.Loader().Privileged && hasPrefix(c, conduits[:]) }

func hasPrefix(c *core.Class, prefixes []string) bool {
	name := c.Name.Get().String() + ";"
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// IsLazyCache reports whether a field is one that the library fills without synchronisation, because
// every thread would store an equivalent value. An access of it is [Trusted], whoever makes it.
func IsLazyCache(f *core.Field) bool {
	c := f.Class.Get()
	return c.Loader().Privileged && slices.Contains(lazyCaches(c.Name.Get().String()), f.Name.Get().String())
}

func lazyCaches(class string) []string {
	switch class {
	case "java/lang/String":
		return []string{"hash", "hashIsZero"}
	case "java/lang/Enum":
		return []string{"hash"}
	case "java/math/BigInteger":
		return []string{"bitCountPlusOne", "bitLengthPlusOne", "lowestSetBitPlusTwo", "firstNonzeroIntNumPlusTwo",
			"magBitLengthPlusOne", "numberOfTrailingZeroIntsPlusTwo"} // the last two are those of JDK 25
	case "java/math/BigDecimal":
		return []string{"precision", "stringCache"}
	case "java/net/URI":
		return []string{"hash", "schemeSpecificPart", "decodedUserInfo", "decodedAuthority", "decodedPath", "decodedQuery",
			"decodedFragment", "decodedSchemeSpecificPart"}
	case "java/net/URL":
		return []string{"hashCode"}
	case "java/io/File":
		return []string{"status"}
	case "java/nio/charset/Charset":
		return []string{"aliasSet"}
	case "java/time/zone/ZoneRules", "java/text/DecimalFormatSymbols":
		return []string{"hashCode"}
	}
	if strings.HasPrefix(class, "java/util/") && (strings.Contains(class, "Map") || class == "java/util/Hashtable") {
		return []string{"keySet", "values", "entrySet", "navigableKeySet", "descendingMap", "descendingMapView",
			"entrySetView", "navigableKeySetView"}
	}
	return nil
}
