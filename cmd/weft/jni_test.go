//go:build !race && amd64

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/loader/jdk"
)

// TestJNI runs the programs of testdata/jni as TestPrograms does. Like many, their library is linked against
// HotSpot's, and does not say where that is.
func TestJNI(t *testing.T) {
	dir := filepath.Join(scratch, "native café")
	classes, libraries := dir+":"+javatest.Debian("jna"), "-Djava.library.path="+dir
	installed, err := jdk.Find()
	require.NoError(t, err)
	source := func(name string) string { return filepath.Join("testdata", "jni", name) }
	require.NoError(t, javatest.Compile(dir, source("[^F]*.java"), "-cp", classes))
	require.NoError(t, javatest.CompileC(filepath.Join(dir, "libplugin.so"), source("plugin.c")))
	require.NoError(t, javatest.CompileC(filepath.Join(dir, "libprobe.so"), source("values.c"), source("lifetimes.c"), source("threads.c"),
		source("foreign.c"), "-L"+filepath.Join(installed.Home, "lib", "server"), "-ljvm"))

	for _, name := range []string{"Values", "Lifetimes", "Threads", "Libraries", "Jna"} {
		t.Run(name, func(t *testing.T) { testProgram(t, source(name+".java"), classes, libraries) })
	}
	for _, home := range filepath.SplitList(os.Getenv("WEFT_TEST_JDKS")) {
		later, err := jdk.Open(home)
		require.NoError(t, err)
		check := func(name string, args ...string) {
			t.Run(fmt.Sprint(later.Release, "/", name), func(t *testing.T) {
				expectOn(t, home, source(name+".java"), append([]string{libraries, "--enable-native-access=ALL-UNNAMED"}, args...)...)
			})
		}
		for _, name := range []string{"Values", "Threads", "Libraries"} {
			check(name, "-cp", classes, name)
		}
		if later.Release >= jdk.Release25 {
			absolute, err := filepath.Abs(source("Foreign.java"))
			require.NoError(t, err)
			check("Foreign", absolute)
		}
	}

	t.Run("default path", func(t *testing.T) {
		path := regexp.MustCompile(`(?s)java\.library\.path = .*?=`)
		java, err := javatest.Tool("java", "-XshowSettings:properties", "-version")
		require.NoError(t, err)
		want := path.FindString(finish(t, java).stderr)
		assert.Contains(t, want, "/usr/lib")
		assert.Equal(t, want, path.FindString(finish(t, weft(t, java.Args[1:]...)).stderr))
	})
	t.Run("misuse", func(t *testing.T) {
		got := finish(t, weft(t, libraries, "-cp", classes, "Values", "misuse"))
		assert.Equal(t, `java.lang.IllegalArgumentException: argument 1 of a JNI function is of java.lang.Class, not an array
java.lang.NullPointerException: argument 1 of a JNI function is null
java.lang.IllegalArgumentException: argument 1 of a JNI function is of java.lang.Class, not Values
java.lang.NullPointerException: a JNI function was given a null method or field id
`, got.stdout)
		assert.Contains(t, got.stderr, "FATAL ERROR in native method: beyond repair\nIn thread \"main\":\n\tat Values.misuse(Native Method)")
		assert.Equal(t, 1, got.status)
	})
	t.Run("stress", func(t *testing.T) {
		got := finish(t, weft(t, "--stress", libraries, "-cp", classes, "Lifetimes"))
		assert.Contains(t, got.stdout+got.stderr, "libprobe.so: weft does not load native libraries under --stress")
		assert.NotZero(t, got.status)
	})
}
