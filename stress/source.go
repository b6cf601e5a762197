package stress

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/vm"
)

// CompileSource turns a VM that launches a source file into one that runs its classes, which it writes into
// folder. The JDK's own launcher would compile the file again in every run.
func CompileSource(ctx context.Context, c vm.Config, folder string) (_ vm.Config, err error) {
	if c.JDK == nil {
		if c.JDK, err = jdk.Find(); err != nil {
			return c, err
		}
	}
	text, err := os.ReadFile(c.Options.Main)
	if err != nil {
		return c, err
	}
	s := source{Config: c, folder: folder, file: c.Options.Main, text: text}
	if !strings.HasSuffix(s.file, ".java") {
		if bytes.HasPrefix(text, []byte("#!")) {
			copy(text, "//")
		}
		err = s.rename(regexp.MustCompile(`\W`).ReplaceAllString(filepath.Base(s.file), ""))
	}
	if err != nil {
		return c, err
	}
	class, err := s.compile(ctx)
	if err != nil {
		return c, err
	}
	o := *c.Options
	o.Launch, o.Main, o.Args = flags.LaunchClass, class, o.Args[1:]
	o.Properties = append(slices.Clone(o.Properties), flags.Property{Name: "java.class.path", Value: s.classPath()})
	c.Options = &o
	return c, nil
}

type source struct {
	vm.Config
	folder, file string
	text         []byte
}

func (s *source) property(name string) (value string) {
	for _, p := range s.Options.Properties {
		if p.Name == name {
			value = p.Value
		}
	}
	return value
}

func (s *source) classPath() string {
	if given := s.property("java.class.path"); given != "" {
		return s.folder + ":" + given
	}
	return s.folder
}

// rename goes on with a copy, since javac cares about a file's name where the launcher does not.
func (s *source) rename(class string) error {
	s.file = filepath.Join(s.folder, class+".java")
	return os.WriteFile(s.file, s.text, 0o600)
}

// compile returns the name of the class to launch.
func (s *source) compile(ctx context.Context) (class string, err error) {
	status, log, err := s.javac(ctx)
	misnamed := regexp.MustCompile(`should be declared in a file named (\S+)\.java`).FindStringSubmatch(log)
	if err == nil && misnamed != nil {
		if err = s.rename(misnamed[1]); err == nil {
			status, log, err = s.javac(ctx)
		}
	}
	// Classes are checked in the order of their declarations.
	checked := regexp.MustCompile(`(?m)^\[checking (.+)\]$`).FindAllStringSubmatch(log, -1)
	switch {
	case err != nil:
		return "", err
	case status != 0:
		return "", &sim.ExitError{Message: regexp.MustCompile(`(?m)^\[.*\]\n`).ReplaceAllString(log, "") + "error: compilation failed\n"}
	case len(checked) == 0:
		return "", errors.New("no class is declared in the source file")
	}
	// Since JDK 22, a first class without a main method gives way to the one that has the file's name.
	for _, match := range checked {
		name := match[1]
		isNamesake := name[strings.LastIndexByte(name, '.')+1:]+".java" == filepath.Base(s.file)
		if isNamesake && s.JDK.Release >= jdk.Release25 && !s.mentionsMain(checked[0][1]) {
			return name, nil
		}
	}
	return checked[0][1], nil
}

func (s *source) mentionsMain(class string) bool {
	const utf8Main = "\x01\x00\x04main"
	data, _ := os.ReadFile(filepath.Join(s.folder, strings.ReplaceAll(class, ".", "/")+".class")) // one that is missing has none
	return bytes.Contains(data, []byte(utf8Main))
}

func (s *source) javacArguments() []string {
	args := []string{"-Duser.language=en", "-m", "jdk.compiler/com.sun.tools.javac.Main",
		"-g", "-verbose", "-nowarn", "-proc:none", "-d", s.folder, "-cp", s.classPath(), "-sourcepath", s.sourcePath()}
	if release := s.property("jdk.internal.javac.source"); release != "" {
		args = append(args, "--release", release)
	} else if s.Options.EnablePreview {
		args = append(args, "--source", fmt.Sprint(s.JDK.Release))
	}
	for _, arg := range s.Options.VMArgs {
		if regexp.MustCompile(`^--(enable-preview$|(add-exports|add-modules|module-path|limit-modules)=)`).MatchString(arg) && !strings.HasSuffix(arg, "=ALL-DEFAULT") {
			args = append(args, arg)
		}
	}
	return append(args, s.file)
}

// sourcePath is the root of the file's package, where the launcher has looked for other sources since JDK 22.
func (s *source) sourcePath() string {
	if s.JDK.Release < jdk.Release25 {
		return ""
	}
	root := filepath.Dir(s.Options.Main)
	if declared := regexp.MustCompile(`(?m)^\s*package\s+([^;\s]+)\s*;`).FindSubmatch(s.text); declared != nil {
		root = filepath.Join(root, strings.Repeat("../", bytes.Count(declared[1], []byte("."))+1))
	}
	return root
}

// javac runs the JDK's compiler in a VM of its own.
func (s *source) javac(ctx context.Context) (status int, log string, err error) {
	options, err := flags.Parse(s.javacArguments(), func(string) (string, bool) { return "", false })
	if err != nil {
		return 0, "", err
	}
	output, err := os.CreateTemp(s.folder, "javac")
	if err != nil {
		return 0, "", err
	}
	defer func() { err = errors.Join(err, output.Close(), os.Remove(output.Name())) }()
	machine, err := vm.New(vm.Config{Options: options, JDK: s.JDK, Stdout: output, Stderr: output})
	if err != nil {
		return 0, "", err
	}
	stop := context.AfterFunc(ctx, func() { machine.Halt(StatusInterrupted) })
	status, err = machine.Run()
	stop()
	text, unread := os.ReadFile(output.Name())
	return status, string(text), errors.Join(err, unread, machine.Close(), ctx.Err())
}
