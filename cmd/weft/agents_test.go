//go:build !race

package main

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
)

func writeJar(path string, entries map[string]string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	jar := zip.NewWriter(file)
	for name, contents := range entries {
		entry, failure := jar.Create(name)
		if err = errors.Join(err, failure); failure == nil {
			_, failure = entry.Write([]byte(contents))
			err = errors.Join(err, failure)
		}
	}
	return errors.Join(err, jar.Close(), file.Close())
}

const manifestName = "META-INF/MANIFEST.MF"

// surgery is a folder with the agent surgeon.jar, its classes and what it works on.
var surgery = sync.OnceValues(func() (string, error) {
	folder := filepath.Join(scratch, "les agents")
	if err := errors.Join(javatest.Compile(folder, "testdata/agents/*.java"), javatest.Compile(folder+"/second", "testdata/agents/second/*.java")); err != nil {
		return "", err
	}
	interception, err := os.ReadFile(folder + "/boot/Interception.class")
	return folder, errors.Join(err,
		writeJar(folder+"/boot.jar", map[string]string{"boot/Interception.class": string(interception)}),
		writeJar(folder+"/surgeon.jar", map[string]string{
			manifestName: "Premain-Class: Surgeon\r\nAgent-Class: Surgeon\r\nCan-Redefine-Classes: true\r\nCan-Retransform-Classes: TRUE\r\n",
		}))
})

func operate(t *testing.T, args ...string) *exec.Cmd {
	folder, err := surgery()
	require.NoError(t, err)
	command := weft(t, append([]string{"-cp", folder}, args...)...)
	command.Dir = folder
	return command
}

func TestRedefinitionBehavesAsOnHotSpot(t *testing.T) {
	t.Parallel()
	want, err := os.ReadFile("testdata/agents/Surgeon.out")
	require.NoError(t, err)
	check := func(home string, options ...string) {
		command := operate(t, append(options, "-javaagent:surgeon.jar=x", "Surgeon", ".")...)
		command.Env = append(os.Environ(), "JAVA_HOME="+home)
		assert.Equal(t, result{stdout: string(want)}, finish(t, command), "%s %s", home, options)
	}
	homes := everyJDK(t)
	check(homes[0], "-Xint")
	check(homes[0], "-Xbatch", "-XX:+VerifyHeap")
	for _, home := range homes {
		check(home)
	}
}

func TestRedefinitionReachesWhatComesFromTheCache(t *testing.T) {
	t.Parallel()
	want, err := os.ReadFile("testdata/agents/Surgeon.out")
	require.NoError(t, err)
	cache := t.TempDir()
	for _, args := range [][]string{{}, {}, {"surgeon.jar"}, {}} {
		command := operate(t, append([]string{"-Xshare:on", "-Xbatch", "-Djdk.attach.allowAttachSelf", "WarmSurgeon"}, args...)...)
		command.Env = append(os.Environ(), "XDG_CACHE_HOME="+cache)
		got := finish(t, command)
		if len(args) == 0 {
			require.Equal(t, result{stdout: "1300000 first line 16\n"}, got)
		} else {
			require.Equal(t, result{stdout: "1300000 first line 16\nagentmain [null] true\n" + strings.TrimPrefix(string(want), "premain x\n")}, got)
		}
	}
}

func TestWaysToStartAnAgent(t *testing.T) {
	t.Parallel()
	attach := []string{"-Djdk.attach.allowAttachSelf", "SelfAttach", "surgeon.jar"}
	assert.Equal(t, result{
		"agentmain [a=b c] true\nAgent JAR not found or no Agent-Class attribute\n", "Error opening zip file or JAR manifest missing : absent.jar\n", 0,
	}, finish(t, operate(t, attach...)))
	assert.Contains(t, finish(t, operate(t, append([]string{"-XX:-EnableDynamicAgentLoading"}, attach...)...)).stderr, "Dynamic agent loading is not enabled")

	jar := func(manifest string) string {
		path := filepath.Join(t.TempDir(), "thé.jar")
		require.NoError(t, writeJar(path, map[string]string{manifestName: manifest}))
		return path
	}
	folder, _ := surgery()
	escaped := strings.ReplaceAll(folder, " ", "%20") + "/"
	launched := finish(t, operate(t, "-jar", jar("Launcher-Agent-Class: Surgeon\nMain-Class: SelfAttach\nClass-Path: "+escaped+"\n")))
	assert.Equal(t, "agentmain [] false\n", launched.stdout)
	booted := finish(t, weft(t, "-javaagent:"+jar("Premain-Class: Surgeon\nBoot-Class-Path: absent "+escaped+"\n"), "-version"))
	assert.Equal(t, "premain null\n", booted.stdout, booted.stderr)

	for path, message := range map[string]string{
		"Surgeon.class":                "Error opening zip file or JAR manifest missing : Surgeon.class",
		jar("Main-Class: Surgeon\n"):   "thé.jar has no Premain-Class",
		jar("Premain-Class: Nobody\n"): "thé.jar failed to start: java.lang.ClassNotFoundException: Nobody",
	} {
		refused := finish(t, operate(t, "-javaagent:"+path, "Surgeon"))
		assert.Equal(t, 1, refused.status)
		assert.Contains(t, refused.stderr, message)
	}
}

func TestEveryRunOfACheckStartsUntransformed(t *testing.T) {
	t.Parallel()
	got := finish(t, operate(t, "--stress", "--runs=6", "--workers=1", "--time=2m", "-javaagent:surgeon.jar", "LateTransformer"))
	assert.Regexp(t, `1 outcome:\n +6  new aaa bbb\n`, got.stdout, got.stderr)
}

func TestMockitoAndJaCoCo(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	classPath := folder + ":" + javatest.JUnit() + ":" + javatest.Debian("mockito-core", "byte-buddy", "byte-buddy-agent", "objenesis", "org.jacoco.core", "asm-all")
	require.NoError(t, javatest.Compile(folder, "testdata/agents/coverage/*.java", "--release", "8", "-cp", classPath))
	require.NoError(t, os.Mkdir(folder+"/mockito-extensions", 0o700))
	require.NoError(t, os.WriteFile(folder+"/mockito-extensions/org.mockito.plugins.MockMaker", []byte("mock-maker-inline"), 0o600))
	wrapper, err := zip.OpenReader(javatest.Debian("org.jacoco.agent"))
	require.NoError(t, err)
	agent, err := fs.ReadFile(wrapper, "jacocoagent.jar")
	require.NoError(t, errors.Join(err, wrapper.Close(), os.WriteFile(folder+"/jacocoagent.jar", agent, 0o600)))

	coverage := func(name string, command func(...string) *exec.Cmd, program ...string) (stdout, lines string) {
		probes := filepath.Join(folder, name+".exec")
		got := finish(t, command(append([]string{"-javaagent:" + folder + "/jacocoagent.jar=includes=shop.*,destfile=" + probes, "-cp", classPath}, program...)...))
		require.Zero(t, got.status, "%+v", got)
		return got.stdout, finish(t, weft(t, "-cp", classPath, "Coverage", probes, folder+"/shop")).stdout
	}
	onWeft := func(args ...string) *exec.Cmd { return weft(t, args...) }
	onHotSpot := func(args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), everyJDK(t)[0]+"/bin/java", append([]string{"-XX:TieredStopAtLevel=1"}, args...)...)
	}
	_, want := coverage("hotspot", onHotSpot, "org.junit.runner.JUnitCore", "shop.TillTest")
	stdout, got := coverage("weft", onWeft, "org.junit.runner.JUnitCore", "shop.TillTest")
	assert.Contains(t, stdout, "OK (2 tests)")
	assert.Contains(t, got, "shop/Till:20 Counter[0/11] Counter[2/2]")
	assert.Equal(t, want, got)

	stdout, got = coverage("stress", onWeft, "--stress", "--runs=2", "--workers=1", "--time=2m", "-javaagent:"+javatest.Debian("byte-buddy-agent"), "shop.TwoTills")
	assert.Contains(t, stdout, " printed ")
	assert.Contains(t, got, "shop/Till:19 Counter[0/6]")
}
