package lang

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/vm/native"
)

func (rt *Runtime) bindProperties(c *native.Class) {
	native.Func0(c, "vmProperties", func(e native.Env) (core.Handle, error) { return e.NewStrings(rt.vmProperties(e)) })
	native.Func0(c, "platformProperties", func(e native.Env) (core.Handle, error) {
		values, err := platformProperties(e)
		if err != nil {
			return core.Handle{}, err
		}
		return indexProperties(e, values)
	})
}

// vmProperties lists names and values in turn. A later entry overrides an earlier one.
func (rt *Runtime) vmProperties(e native.Env) []string {
	libraryPath := defaultLibraryPath(e.JDK)
	if extra := getenv(e.Environ, "LD_LIBRARY_PATH"); extra != "" {
		libraryPath = extra + ":" + libraryPath
	}
	properties := []string{
		"java.home", e.JDK.Home,
		"java.class.path", "",
		"java.library.path", libraryPath,
		"sun.boot.library.path", e.JDK.Home + "/lib",
		"java.vm.specification.name", "Java Virtual Machine Specification",
		"java.vm.specification.vendor", "Oracle Corporation",
		"java.vm.specification.version", strconv.Itoa(e.JDK.Release),
		"java.vm.name", VMName,
		"java.vm.vendor", "weft",
		"java.vm.version", VMVersion(e.JDK),
		"java.vm.info", rt.options.Execution.String(),
		"jdk.debug", "release",
		"sun.java.launcher", "SUN_STANDARD",
	}
	if rt.options.Execution != flags.Interpreted {
		properties = append(properties, "sun.management.compiler", "weft compiler")
	}
	for _, p := range rt.options.Properties {
		properties = append(properties, p.Name, p.Value)
	}
	return properties
}

// defaultLibraryPath is the one that is built into the JDK's own VM. Debian's packages of JNI libraries rely on theirs.
func defaultLibraryPath(j *jdk.JDK) string {
	if builder := j.Fact("IMPLEMENTOR"); builder != "Debian" && builder != "Ubuntu" {
		return "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib"
	}
	lib := "/lib/" + strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(runtime.GOARCH) + "-linux-gnu"
	return "/usr/java/packages/lib:/usr" + lib + "/jni:" + lib + ":/usr" + lib + ":/usr/lib/jni:/lib:/usr/lib"
}

// VMName is the property java.vm.name.
const VMName = "weft 64-Bit VM"

// VMVersion is the property java.vm.version.
func VMVersion(installed *jdk.JDK) string { return installed.Version + "+weft" + buildSuffix() }

// buildSuffix is the version that the go command stamped on the program, if it did.
func buildSuffix() string {
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") && strings.Contains(build.Main.Path, "weft") {
		return "-" + build.Main.Version
	}
	return ""
}

// indexProperties lays values out by the constants of SystemProps.Raw, which differ in each release.
func indexProperties(e native.Env, values map[string]string) (core.Handle, error) {
	const class = "jdk/internal/util/SystemProps$Raw"
	raw, err := e.Class(class)
	if err != nil {
		return core.Handle{}, err
	}
	length, err := native.StaticOf[int32](class, "FIXED_LENGTH").Get(e)
	if err != nil {
		return core.Handle{}, err
	}
	ordered, fields := make([]string, length), raw.Fields.All()
	for i := range fields {
		if name, isIndex := strings.CutSuffix(fields[i].Name.Get().String(), "_NDX"); isIndex {
			ordered[e.Heap.Load(native.MirrorOf(raw), int64(fields[i].Offset), core.Int)] = values[name[1:]]
		}
	}
	return e.NewArrayOf(e.Loader.Known.String, len(ordered), func(i int) (core.Handle, error) {
		if ordered[i] == "" {
			return core.Handle{}, nil
		}
		return e.NewString(ordered[i])
	})
}

// platformProperties is keyed by the names of the index constants, without their affixes.
func platformProperties(e native.Env) (map[string]string, error) {
	var system unix.Utsname
	if err := unix.Uname(&system); err != nil {
		return nil, core.InternalError.Errorf("uname: %v", err)
	}
	dir, err := unix.Getwd()
	if err != nil {
		return nil, core.ExceptionClass("java/lang/Error").Errorf("Properties init: Could not determine current working directory.")
	}
	name, home := Account(os.Getuid())
	display, format := localeOf(e.Environ, "LC_MESSAGES"), localeOf(e.Environ, "LC_CTYPE")
	values := map[string]string{
		"display_language": display.language, "display_country": display.country, "display_variant": display.variant,
		"format_language": format.language, "format_country": format.country, "format_variant": format.variant,
		"file_encoding": format.encoding, "native_encoding": format.encoding,
		"stdin_encoding": format.encoding, "stdout_encoding": format.encoding, "stderr_encoding": format.encoding,
		// weft's natives pass paths and arguments as UTF-8 whatever the locale, so the library must too.
		"sun_jnu_encoding": "UTF-8",

		"file_separator": "/", "path_separator": ":", "line_separator": "\n", "java_io_tmpdir": "/tmp",
		"os_name": "Linux", "os_version": unix.ByteSliceToString(system.Release[:]),
		"os_arch":             strings.Replace(runtime.GOARCH, "arm64", "aarch64", 1),
		"sun_arch_data_model": "64", "sun_cpu_endian": "little", "sun_io_unicode_encoding": "UnicodeLittle",
		"user_dir": dir, "user_name": cmp.Or(name, "?"), "user_home": cmp.Or(home, getenv(e.Environ, "HOME"), "?"),
	}
	if isTerminal(e.Stdio[1]) {
		values["sun_stdout_encoding"] = format.encoding
	}
	if isTerminal(e.Stdio[2]) {
		values["sun_stderr_encoding"] = format.encoding
	}
	return values, nil
}

// isTerminal avoids File.Fd, which would put a non-blocking descriptor into blocking mode.
func isTerminal(file *os.File) (answer bool) {
	raw, err := file.SyscallConn()
	if err != nil {
		return false
	}
	err = raw.Control(func(fd uintptr) {
		_, err := unix.IoctlGetTermios(int(fd), unix.TCGETS)
		answer = err == nil
	})
	return answer && err == nil
}

// Account returns the name and the home folder of a user, or two empty strings.
func Account(uid int) (name, home string) {
	passwd, _ := os.ReadFile("/etc/passwd") // without it the user is unknown, as with any missing entry
	return accountOf(string(passwd), uid)
}

// accountOf looks a user up in the text of /etc/passwd. Package os/user would link weft against libc.
func accountOf(passwd string, uid int) (name, home string) {
	id := strconv.Itoa(uid)
	for line := range strings.Lines(passwd) {
		if fields := strings.Split(line, ":"); len(fields) > 5 && fields[2] == id {
			return fields[0], fields[5]
		}
	}
	return "", ""
}

func getenv(environ []string, name string) string {
	for _, variable := range environ {
		if key, value, _ := strings.Cut(variable, "="); key == name {
			return value
		}
	}
	return ""
}

// locale is a POSIX locale name, language[_country][.encoding][@modifier], in Java's terms.
type locale struct{ language, country, variant, encoding string }

func localeOf(environ []string, category string) (l locale) {
	name := cmp.Or(getenv(environ, "LC_ALL"), getenv(environ, category), getenv(environ, "LANG"), "C")
	name, modifier, _ := strings.Cut(name, "@")
	name, l.encoding, _ = strings.Cut(name, ".")
	l.language, l.country, _ = strings.Cut(name, "_")
	if modifier == "nynorsk" {
		l.variant = "NY"
	}
	if l.language == "C" || l.language == "POSIX" {
		l.language, l.encoding = "en", cmp.Or(l.encoding, "ANSI_X3.4-1968")
	}
	switch squeezed := strings.ToLower(strings.ReplaceAll(l.encoding, "-", "")); {
	case squeezed == "" || squeezed == "utf8":
		l.encoding = "UTF-8"
	case strings.HasPrefix(squeezed, "iso8859"):
		l.encoding = "ISO-8859-" + strings.TrimPrefix(squeezed, "iso8859")
	}
	return l
}
