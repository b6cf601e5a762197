package jdk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A stand-in is a folder shaped like a JDK, for tools that start nothing but a JDK's bin/java. That file is a
// copy of weft, since a link would be followed out of the folder, and all else links to the real JDK.

// standInMark is the file that shows a folder to be a stand-in. It holds the real JDK's path.
const standInMark = ".weft-jdk"

// standInAround returns the stand-in whose bin/java is the given program, or "".
func standInAround(program string) string {
	home, isJava := strings.CutSuffix(program, "/bin/java")
	if !isJava {
		return ""
	}
	if _, err := os.Stat(filepath.Join(home, standInMark)); err != nil {
		return ""
	}
	return home
}

// MakeStandIn writes a stand-in for j whose java is a copy of program. The folder must be absent, empty, or a
// stand-in already; in that case its links and its java are replaced, and any other file is left alone.
func (j *JDK) MakeStandIn(dir, program string) error {
	original := j.Home
	if mark, err := os.ReadFile(filepath.Join(j.Home, standInMark)); err == nil {
		original = string(mark)
	}
	launcher, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	if err := claim(dir, original); err != nil {
		return err
	}
	bin := filepath.Join(dir, "bin")
	if err := errors.Join(mirror(dir, original, "bin"), mirror(bin, filepath.Join(original, "bin"), "java")); err != nil {
		return err
	}
	// The old java may be running, and so cannot be written to.
	fresh := filepath.Join(bin, ".java")
	if err := os.WriteFile(fresh, launcher, 0o755); err != nil {
		return err
	}
	return os.Rename(fresh, filepath.Join(bin, "java"))
}

// claim marks a folder as a stand-in, unless it is somebody else's.
func claim(dir, original string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	mark := filepath.Join(dir, standInMark)
	if _, err := os.Lstat(mark); err != nil && len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and weft did not make it", dir)
	}
	if err := os.MkdirAll(filepath.Join(dir, "bin"), 0o755); err != nil {
		return err
	}
	return os.WriteFile(mark, []byte(original), 0o644)
}

// mirror replaces the links in dir with one to each entry of original but the exception.
func mirror(dir, original, exception string) error {
	old, errOld := os.ReadDir(dir)
	wanted, errWanted := os.ReadDir(original)
	err := errors.Join(errOld, errWanted)
	if err != nil {
		return err
	}
	for _, entry := range old {
		if entry.Type() == fs.ModeSymlink {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	for _, entry := range wanted {
		if name := entry.Name(); name != exception {
			err = errors.Join(err, os.Symlink(filepath.Join(original, name), filepath.Join(dir, name)))
		}
	}
	return err
}
