package command

import (
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

const (
	vmSupport = "jdk/internal/vm/VMSupport"
	internal  = "com/sun/management/internal/"
)

// Register adds the natives through which a program reaches its own flags, heap dumps, commands and memory.
func (s *Service) Register(r *native.Registry) {
	r.Class(vmSupport, s.bindSupport)
	r.Class(internal+"Flag", bindFlag)
	r.Class(internal+"HotSpotDiagnostic", s.bindHeapDump)
	r.Class(internal+"DiagnosticCommandImpl", s.bindCommands)
	r.Class("jdk/internal/agent/FileSystemImpl", bindPasswordCheck)
	s.shared.register(r)
	s.registerMemory(r)
}

func (s *Service) bindSupport(c *native.Class) {
	native.Func0(c, "getVMTemporaryDirectory", func(native.Env) (string, error) { return SharedFolder, nil })
	native.Func1(c, "initAgentProperties", func(e native.Env, properties core.Handle) (core.Handle, error) {
		put := native.MethodOf("java/util/Properties", "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;")
		for _, pair := range [][]string{{"sun.java.command", s.javaCommand()}, {"sun.jvm.flags", ""}, {"sun.jvm.args", s.vmArgs()}} {
			args, err := stringArgs(e, pair...)
			if err == nil {
				_, err = put.Call(e, native.Arg(properties), args[0], args[1])
			}
			if err != nil {
				return core.Handle{}, err
			}
		}
		return properties, nil
	})
}

// SharedFolder is where the JDK's tools look for a process's files, whatever TMPDIR says.
const SharedFolder = "/tmp"

func stringArgs(e native.Env, values ...string) (args []native.Argument, err error) {
	for _, value := range values {
		made, err := e.NewString(value)
		if err != nil {
			return nil, err
		}
		args = append(args, native.Arg(made))
	}
	return args, nil
}

func bindFlag(c *native.Class) {
	c.Nothing("initialize")
	native.Func0(c, "getInternalFlagCount", func(e native.Env) (int32, error) { return int32(len(e.Flags.Current().Settings())), nil })
	native.Func0(c, "getAllFlagNames", func(e native.Env) (core.Handle, error) {
		var names []string
		for _, s := range e.Flags.Current().Settings() {
			names = append(names, s.Name)
		}
		return e.NewStrings(names)
	})
	native.Func3(c, "getFlags", getFlags)
	bindSetter(c, "setLongValue", func(_ native.Env, v int64) (string, error) { return strconv.FormatInt(v, 10), nil })
	bindSetter(c, "setDoubleValue", func(_ native.Env, v float64) (string, error) { return strconv.FormatFloat(v, 'g', -1, 64), nil })
	bindSetter(c, "setBooleanValue", func(_ native.Env, v bool) (string, error) { return strconv.FormatBool(v), nil })
	bindSetter(c, "setStringValue", native.Env.GoString)
}

func bindSetter[V native.Param](c *native.Class, method string, spell func(native.Env, V) (string, error)) {
	native.Proc2(c, method, func(e native.Env, javaName core.Handle, v V) error {
		name, err := e.GoString(javaName)
		if err != nil {
			return err
		}
		value, err := spell(e, v)
		if err != nil {
			return err
		}
		if err := e.Flags.Set(name, value, flags.Management); err != nil {
			return core.IllegalArgumentException.Errorf("%v", err)
		}
		return nil
	})
}

// getFlags fills an array with the flags that have the given names, or with all for null.
func getFlags(e native.Env, names, into core.Handle, _ int32) (int32, error) {
	options := e.Flags.Current()
	var settings []flags.Setting
	if names.IsNull() {
		settings = options.Settings()
	}
	for i := 0; !names.IsNull() && i < e.Length(names); i++ {
		name, err := e.GoString(e.Element(names, i))
		if err != nil {
			return 0, err
		}
		if s, found := options.Setting(name); found {
			settings = append(settings, s)
		}
	}
	settings = settings[:min(len(settings), e.Length(into))]
	for i, s := range settings {
		flag, err := newFlag(e, s)
		if err != nil {
			return 0, err
		}
		e.SetElement(into, i, flag)
	}
	return int32(len(settings)), nil
}

func newFlag(e native.Env, s flags.Setting) (core.Handle, error) {
	const originClass = "com/sun/management/VMOption$Origin"
	origin, err := native.StaticOf[core.Handle](originClass, [...]string{
		flags.Default: "DEFAULT", flags.CommandLine: "VM_CREATION", flags.Environment: "ENVIRON_VAR",
		flags.Ergonomic: "ERGONOMIC", flags.Management: "MANAGEMENT", flags.Attach: "ATTACH_ON_DEMAND",
	}[s.Origin]).Get(e)
	if err != nil {
		return core.Handle{}, err
	}
	value, err := boxed(e, s)
	if err != nil {
		return core.Handle{}, err
	}
	name, err := e.NewString(s.Name)
	if err != nil {
		return core.Handle{}, err
	}
	return native.MethodOf(internal+"Flag", "<init>", "(Ljava/lang/String;Ljava/lang/Object;ZZL"+originClass+";)V").
		New(e, native.Arg(name), native.Arg(value), native.Arg(s.Manageable), native.Arg(s.Manageable), native.Arg(origin))
}

// boxed gives a value the class from which the library learns the flag's type.
func boxed(e native.Env, s flags.Setting) (core.Handle, error) {
	spelt, err := e.NewString(s.Value)
	if err != nil || s.Type == flags.Text {
		return spelt, err
	}
	box := [...]string{flags.Bool: "java/lang/Boolean", flags.Number: "java/lang/Long", flags.Size: "java/lang/Long", flags.Fraction: "java/lang/Double"}[s.Type]
	return native.MethodOf(box, "valueOf", "(Ljava/lang/String;)L"+box+";").CallObject(e, native.Arg(spelt))
}

func (s *Service) bindHeapDump(c *native.Class) {
	native.Proc3(c, "dumpHeap0", func(e native.Env, _, file core.Handle, onlyLive bool) error {
		path, err := e.GoString(file)
		if err == nil {
			err = (&call{Service: s, Env: e, out: io.Discard}).dumpHeap(path, onlyLive, "", false)
		}
		return asException(posix.IOException, err)
	})
}

// asException gives a class to a failure that has none. Java could not catch it otherwise.
func asException(class core.ExceptionClass, err error) error {
	if err == nil || core.IsJavaException(err) || errors.Is(err, threads.ErrAbandoned) {
		return err
	}
	return class.Errorf("%v", err)
}

func (s *Service) bindCommands(c *native.Class) {
	c.Nothing("setNotificationEnabled") // the set of commands never changes
	native.Func1(c, "getDiagnosticCommands", func(e native.Env, _ core.Handle) (core.Handle, error) {
		var names []string
		for _, each := range commands() {
			names = append(names, each.name)
		}
		return e.NewStrings(names)
	})
	native.Func2(c, "getDiagnosticCommandInfo", func(e native.Env, _, names core.Handle) (core.Handle, error) {
		class, err := e.Class(internal + "DiagnosticCommandInfo")
		if err != nil {
			return core.Handle{}, err
		}
		return e.NewArrayOf(class, e.Length(names), func(i int) (core.Handle, error) {
			name, err := e.GoString(e.Element(names, i))
			if about := find(name); about != nil {
				return newCommandInfo(e, about)
			}
			return core.Handle{}, cmp.Or(err, core.IllegalArgumentException.Errorf("Unknown diagnostic command"))
		})
	})
	native.Func2(c, "executeDiagnosticCommand", func(e native.Env, _, javaLine core.Handle) (string, error) {
		var out strings.Builder
		line, err := e.GoString(javaLine)
		if err == nil {
			err = s.execute(e, &out, line)
		}
		return out.String(), asException(core.IllegalArgumentException, err)
	})
}

func newCommandInfo(e native.Env, about *command) (core.Handle, error) {
	const threeStrings = "Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;"
	parameters, err := e.NewArrayOf(e.Loader.Known.Object, len(about.parameters), func(i int) (core.Handle, error) {
		p, position := about.parameters[i], int32(i)
		if p.isOption() {
			position = -1
		}
		args, err := stringArgs(e, p.name, p.help, string(p.kind))
		if err != nil {
			return core.Handle{}, err
		}
		noDefault, repeats := native.Arg(core.Handle{}), native.Arg(false)
		return native.MethodOf(internal+"DiagnosticCommandArgumentInfo", "<init>", "("+threeStrings+"Ljava/lang/String;ZZZI)V").
			New(e, append(args, noDefault, native.Arg(p.mandatory), native.Arg(p.isOption()), repeats, native.Arg(position))...)
	})
	if err != nil {
		return core.Handle{}, err
	}
	list, err := native.MethodOf("java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;").CallObject(e, native.Arg(parameters))
	if err != nil {
		return core.Handle{}, err
	}
	args, err := stringArgs(e, about.name, about.help, about.impact)
	if err != nil {
		return core.Handle{}, err
	}
	types := threeStrings
	if e.JDK.Release < jdk.Release25 {
		// Under a security manager, which 25 no longer has, every command takes the stronger of the two permissions.
		permission, err := stringArgs(e, "java.lang.management.ManagementPermission", "control")
		if err != nil {
			return core.Handle{}, err
		}
		noAction := native.Arg(core.Handle{})
		args, types = append(args, permission[0], permission[1], noAction), types+threeStrings
	}
	enabled := native.Arg(true)
	return native.MethodOf(internal+"DiagnosticCommandInfo", "<init>", "("+types+"ZLjava/util/List;)V").
		New(e, append(args, enabled, native.Arg(list))...)
}
