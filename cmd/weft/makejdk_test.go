package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMakeJDK(t *testing.T) {
	parent, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	home := filepath.Join(parent, "a jdk é")
	require.Equal(t, result{}, finish(t, weft(t, "--make-jdk="+home)))
	assert.FileExists(t, filepath.Join(home, "bin", "javac"))

	// Its java heeds no JAVA_HOME, and can renew the folder around itself.
	java := func(args ...string) result {
		command := weft(t, args...)
		command.Path, command.Env = filepath.Join(home, "bin", "java"), append(os.Environ(), "JAVA_HOME="+parent)
		return finish(t, command)
	}
	notes := filepath.Join(home, "notes")
	require.NoError(t, os.WriteFile(notes, nil, 0o644))
	require.Equal(t, result{}, java("--make-jdk", home))
	assert.FileExists(t, notes)
	source := filepath.Join(parent, "Home.java")
	require.NoError(t, os.WriteFile(source, []byte(`class Home { public static void main(String[] args) {
		System.out.print(System.getProperty("java.home")); } }`), 0o644))
	assert.Equal(t, result{stdout: home}, java(source))

	assert.Equal(t, result{stderr: "Error: cannot make a JDK folder: " + parent + " is not empty, and weft did not make it\n", status: 1},
		finish(t, weft(t, "--make-jdk="+parent)))
	assert.NoDirExists(t, filepath.Join(parent, "bin"))
}
