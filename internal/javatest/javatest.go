// Package javatest gives tests the tools of the installed JDK. weft itself never runs them.
package javatest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/weft-jvm/weft/loader/jdk"
)

// Tool returns the command that runs one of the programs in the JDK's bin folder.
func Tool(name string, args ...string) (*exec.Cmd, error) {
	installed, err := jdk.Find()
	if err != nil {
		return nil, err
	}
	return exec.Command(filepath.Join(installed.Home, "bin", name), args...), nil
}

// JUnit returns the class path of Debian's JUnit 4 and JUnit 5, which scripts/test installs.
func JUnit() string {
	return Debian("junit4", "hamcrest", "junit-jupiter-api", "junit-jupiter-engine", "junit-platform-commons",
		"junit-platform-engine", "junit-platform-launcher", "opentest4j", "apiguardian-api")
}

// Debian returns the class path of some of Debian's jars, which scripts/test installs.
func Debian(names ...string) string {
	jars := make([]string, len(names))
	for i, name := range names {
		jars[i] = "/usr/share/java/" + name + ".jar"
	}
	return strings.Join(jars, ":")
}

// Compile runs javac on the files that match a pattern, and puts their classes under dir.
func Compile(dir, pattern string, options ...string) error {
	sources, err := filepath.Glob(pattern)
	if err != nil {
		return err
	}
	options = append([]string{"-J-XX:TieredStopAtLevel=1", "-nowarn", "-encoding", "UTF-8", "-d", dir}, options...)
	javac, err := Tool("javac", append(options, sources...)...)
	if err != nil {
		return err
	}
	if output, err := javac.CombinedOutput(); err != nil {
		return fmt.Errorf("javac %s: %w\n%s", pattern, err, output)
	}
	return nil
}

// CompileC makes a JNI library of some C files, with any further options for gcc.
func CompileC(library string, args ...string) error {
	installed, err := jdk.Find()
	if err != nil {
		return err
	}
	include := filepath.Join(installed.Home, "include")
	options := []string{"-shared", "-fPIC", "-pthread", "-I" + include, "-I" + filepath.Join(include, "linux"), "-o", library}
	if output, err := exec.Command("gcc", append(options, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("gcc: %w\n%s", err, output)
	}
	return nil
}
