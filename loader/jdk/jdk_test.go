package jdk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func install(t *testing.T, release string) (home string) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	home = filepath.Join(root, "my jdké")
	for name, content := range map[string]string{"release": release, "lib/modules": "", "bin/java": ""} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o755))
	}
	return home
}

func TestFindPrefersJavaHomeAndFollowsLinks(t *testing.T) {
	named, linked, bin := install(t, "A=\"b\"\r\nJAVA_VERSION=\"17.0.2\"\r\n"), install(t, `JAVA_VERSION="17-ea"`), t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(linked, "bin", "java"), filepath.Join(bin, "java")))
	t.Setenv("PATH", bin)
	for javaHome, want := range map[string][2]string{named: {named, "17.0.2"}, "": {linked, "17-ea"}} {
		t.Setenv("JAVA_HOME", javaHome)
		found, err := Find()
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{found.Home, found.Version})
		assert.Equal(t, 17, found.Release)
	}
}

func TestFindSaysWhatIsWrong(t *testing.T) {
	hollow := install(t, `JAVA_VERSION="17"`)
	require.NoError(t, os.Remove(filepath.Join(hollow, "lib", "modules")))
	t.Setenv("PATH", t.TempDir())
	for home, want := range map[string]string{
		"":                                     "no JDK found",
		t.TempDir():                            "JAVA_HOME: no JDK in",
		install(t, "OTHER=1"):                  "gives no JAVA_VERSION",
		install(t, `JAVA_VERSION="1.8.0_402"`): "unsupported JDK 1.8.0_402",
		install(t, `JAVA_VERSION="170"`):       "unsupported JDK 170",
		hollow:                                 "has no class library",
	} {
		t.Setenv("JAVA_HOME", home)
		_, err := Find()
		assert.ErrorContains(t, err, want)
	}
}
