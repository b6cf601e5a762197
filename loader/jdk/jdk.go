// Package jdk finds the installed JDK whose class library weft runs. It changes none of the JDK's files.
package jdk

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// The feature releases whose native methods weft supplies.
const (
	Release17 = 17
	Release21 = 21
	Release25 = 25

	supported = "JDK 17, 21 or 25"
)

// JDK is an installation that weft can boot.
type JDK struct {
	Home    string // absolute, with no symbolic links
	Release int    // the feature release, such as 17
	Version string // in full, such as 17.0.15

	facts string
}

// Find opens the JDK that JAVA_HOME names or, if that is unset, the one of the java on PATH. But like any
// JDK's java, that of a stand-in uses the folder that it is in.
func Find() (*JDK, error) {
	if program, err := os.Executable(); err == nil {
		if home := standInAround(program); home != "" {
			return Open(home)
		}
	}
	if home := os.Getenv("JAVA_HOME"); home != "" {
		found, err := Open(home)
		if err != nil {
			return nil, fmt.Errorf("JAVA_HOME: %w", err)
		}
		return found, nil
	}
	java, err := exec.LookPath("java")
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return nil, fmt.Errorf("no JDK found: install %s, then set JAVA_HOME or put its java on PATH", supported)
	}
	launcher, err := filepath.EvalSymlinks(java)
	if err != nil {
		return nil, fmt.Errorf("the java on PATH: %w", err)
	}
	found, err := Open(filepath.Join(launcher, "..", ".."))
	if err != nil {
		return nil, fmt.Errorf("the java on PATH (%s): %w", java, err)
	}
	return found, nil
}

// Open checks that home holds a supported JDK.
func Open(home string) (*JDK, error) {
	resolved, err := filepath.Abs(home)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return nil, fmt.Errorf("no JDK in %s: %w", home, err)
	}
	facts, err := os.ReadFile(filepath.Join(resolved, "release"))
	if err != nil {
		return nil, fmt.Errorf("no JDK in %s: %w", home, err)
	}
	j := &JDK{Home: resolved, facts: string(facts)}
	j.Version = j.Fact("JAVA_VERSION")
	if j.Release = featureRelease(j.Version); j.Release == 0 {
		return nil, fmt.Errorf("no JDK in %s: its release file gives no JAVA_VERSION", home)
	}
	if j.Release != Release17 && j.Release != Release21 && j.Release != Release25 {
		return nil, fmt.Errorf("unsupported JDK %s in %s: weft needs %s; point JAVA_HOME at one", j.Version, home, supported)
	}
	// The library holds the numbers of its processor's system calls, such as the flags of open.
	if arch := j.Fact("OS_ARCH"); arch != "" && strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(arch) != runtime.GOARCH {
		return nil, fmt.Errorf("the JDK in %s is for %s, and this weft is for %s", home, arch, runtime.GOARCH)
	}
	if _, err := os.Stat(j.Image()); err != nil {
		return nil, fmt.Errorf("the JDK in %s has no class library: %w", home, err)
	}
	return j, nil
}

// Image is the path of the file that holds the class library.
func (j *JDK) Image() string { return filepath.Join(j.Home, "lib", "modules") }

// Fact returns an entry of the JDK's release file, such as IMPLEMENTOR, or "".
func (j *JDK) Fact(key string) string {
	for line := range strings.Lines(j.facts) {
		if name, value, _ := strings.Cut(line, "="); name == key {
			return strings.Trim(value, "\" \r\n")
		}
	}
	return ""
}

// featureRelease reads 17 from 17.0.15 or 17-ea, and 8 from 1.8.0. It gives zero for anything else.
func featureRelease(version string) int {
	version = strings.TrimPrefix(version, "1.")
	digits := strings.TrimSuffix(version, strings.TrimLeft(version, "0123456789"))
	release, _ := strconv.Atoi(digits)
	return release
}
