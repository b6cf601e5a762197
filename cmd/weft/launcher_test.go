package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/internal/javatest"
)

var compileProbe = sync.OnceValue(func() error {
	return javatest.Compile(filepath.Join(scratch, "mes données"), "testdata/launcher/*.java")
})

// probeFolder holds the classes of testdata/launcher.
func probeFolder(t *testing.T) string {
	require.NoError(t, compileProbe())
	return filepath.Join(scratch, "mes données")
}

func probeClass(t *testing.T) []byte {
	class, err := os.ReadFile(filepath.Join(probeFolder(t), "Probe.class"))
	require.NoError(t, err)
	return class
}

// put writes a file into a new folder, and returns its path.
func put(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, data, 0o644))
	return path
}

func probeJar(t *testing.T, manifest string) []byte {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for name, data := range map[string][]byte{"META-INF/MANIFEST.MF": []byte(manifest), "Probe.class": probeClass(t)} {
		entry, err := archive.Create(name)
		require.NoError(t, err)
		_, err = entry.Write(data)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return jar.Bytes()
}

func TestWaysToLaunch(t *testing.T) {
	t.Parallel()
	jar := put(t, "l'été 100%.jar", probeJar(t, "Main-Class: Probe\r\n"))
	modules := t.TempDir()
	require.NoError(t, javatest.Compile(filepath.Join(modules, "tea.shop"), "testdata/launcher/tea.shop/*.java", "testdata/launcher/tea.shop/tea/Shop.java"))
	source, err := filepath.Abs("testdata/launcher/tea.shop/tea/Shop.java")
	require.NoError(t, err)
	classes := probeFolder(t)

	for name, c := range map[string]struct {
		args []string
		want string
	}{
		"class":      {[]string{"-cp", classes, "Probe", "args", "naïve", "", "🫖", "-Xint"}, "[naïve, , 🫖, -Xint]\n"},
		"jar":        {[]string{"-jar", jar, "args", "a"}, "[a]\n"},
		"wildcard":   {[]string{"-cp", filepath.Dir(jar) + "/*", "Probe", "args"}, "[]\n"},
		"module":     {[]string{"-p", modules, "-m", "tea.shop/tea.Shop", "a"}, "tea.shop a\n"},
		"source":     {[]string{source, "a"}, "null a\n"},
		"dry run":    {[]string{"--dry-run", "-cp", classes, "Probe", "args"}, ""},
		"property":   {[]string{"-Dclé=thé 世界", "-cp", classes, "Probe", "property", "clé"}, "thé 世界\n"},
		"mode":       {[]string{"-Xint", "-cp", classes, "Probe", "property", "java.vm.info"}, "interpreted mode\n"},
		"assertions": {[]string{"-ea", "-cp", classes, "Probe", "asserts"}, "true\n"},
		"exception":  {[]string{"-ea", "-da:Probe", "-cp", classes, "Probe", "asserts"}, "false\n"},
		"closed":     {[]string{"-cp", classes, "Probe", "opened"}, "false\n"},
		"opened":     {[]string{"--add-opens", "java.base/java.lang=ALL-UNNAMED", "-cp", classes, "Probe", "opened"}, "true\n"},
		"native":     {[]string{"--enable-native-access=ALL-UNNAMED", "-cp", classes, "Probe", "args"}, "[]\n"},
		"cores":      {[]string{"-XX:ActiveProcessorCount=5", "-cp", classes, "Probe", "cores"}, "5\n"},
		"depth":      {[]string{"-XX:MaxJavaStackTraceDepth=7", "-cp", classes, "Probe", "trace"}, "7\n"},
		"any depth":  {[]string{"-cp", classes, "Probe", "trace"}, "1024\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, result{stdout: c.want}, finish(t, weft(t, c.args...)))
		})
	}
}

func TestSizesAreHonoured(t *testing.T) {
	t.Parallel()
	measure := func(option, question string) int {
		n, err := strconv.Atoi(strings.TrimSpace(finish(t, weft(t, option, "-cp", probeFolder(t), "Probe", question)).stdout))
		require.NoError(t, err)
		return n
	}
	assert.InEpsilon(t, 96<<20, measure("-Xmx96m", "heap"), 0.15)
	assert.Greater(t, measure("-Xss16m", "depth"), 3*measure("-Xss512k", "depth"))
}

func TestVersionAndHelp(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `version "17.*\n.*\nweft .*mixed mode`, finish(t, weft(t, "-version")).stderr)
	assert.Contains(t, finish(t, weft(t, "--version")).stdout, "weft")
	assert.Contains(t, finish(t, weft(t, "--list-modules")).stdout, "java.base@17")
	assert.Regexp(t, `(?s)Max. Heap Size: 100.00M.*version "17`, finish(t, weft(t, "-Xmx100m", "-XshowSettings:vm", "-version")).stderr)
	assert.Contains(t, finish(t, weft(t, "--show-module-resolution", "-version")).stdout, "root java.sql jrt:/java.sql\n")
	assert.Equal(t, result{}, finish(t, weft(t, "--validate-modules")))
	assert.Contains(t, finish(t, weft(t, "-Xdiag", "--disable-@files", "@absent")).stderr, "ClassNotFoundException: @absent\n\tat ")
	help := finish(t, weft(t, "--help"))
	assert.Contains(t, help.stdout, "-XX:[+|-]UseBiasedLocking")
	assert.Zero(t, help.status)
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	class := probeClass(t)
	future := append(bytes.Clone(class[:6]), append([]byte{0, 99}, class[8:]...)...)
	oldJDK := filepath.Dir(put(t, "release", []byte(`JAVA_VERSION="11.0.2"`)))
	foreignJDK := filepath.Dir(put(t, "release", []byte("JAVA_VERSION=\"17\"\nOS_ARCH=\"s390x\"")))
	for name, c := range map[string]struct {
		args, env []string
		message   string
	}{
		"nothing":         {nil, nil, "no main class"},
		"unknown option":  {[]string{"-XX:+BrewTea", "Probe"}, nil, "Unrecognized .*BrewTea"},
		"bad size":        {[]string{"-Xmx12q", "Probe"}, nil, "Invalid option -Xmx12q"},
		"crossed sizes":   {[]string{"-Xms64m", "-Xmx32m", "Probe"}, nil, "(?i)initial heap size"},
		"no JDK":          {[]string{"Probe"}, []string{"JAVA_HOME=", "PATH=" + t.TempDir()}, "no JDK found"},
		"empty JDK":       {[]string{"Probe"}, []string{"JAVA_HOME=" + t.TempDir()}, "JAVA_HOME: no JDK in"},
		"unsupported JDK": {[]string{"Probe"}, []string{"JAVA_HOME=" + oldJDK}, "unsupported JDK 11"},
		"foreign JDK":     {[]string{"Probe"}, []string{"JAVA_HOME=" + foreignJDK}, "is for s390x, and this weft is for"},
		"missing class":   {[]string{"no.Such"}, nil, `Could not find or load main class no\.Such`},
		"no main method":  {[]string{"-cp", probeFolder(t), "Mainless"}, nil, "Main method not found in class Mainless"},
		"truncated class": {[]string{"-cp", filepath.Dir(put(t, "Probe.class", class[:len(class)/2])), "Probe"}, nil, "ClassFormatError: Truncated class file"},
		"future class":    {[]string{"-cp", filepath.Dir(put(t, "Probe.class", future)), "Probe"}, nil, `UnsupportedClassVersionError.*\b99\b`},
		"missing jar":     {[]string{"-jar", "absent.jar"}, nil, "unable to access jarfile absent.jar"},
		"truncated jar":   {[]string{"-jar", put(t, "cut.jar", probeJar(t, "")[:700])}, nil, "corrupt jarfile .*cut.jar"},
		"library jar":     {[]string{"-jar", put(t, "lib.jar", probeJar(t, "Manifest-Version: 1.0\n"))}, nil, "no main manifest attribute"},
		"missing module":  {[]string{"-m", "coffee.shop/a.B"}, nil, "Module coffee.shop not found"},
		"missing native":  {[]string{"-cp", probeFolder(t), "Probe", "native"}, nil, `UnsatisfiedLinkError: .*Probe\.absent\(`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command := weft(t, c.args...)
			command.Env = append(os.Environ(), c.env...)
			got := finish(t, command)
			assert.Equal(t, 1, got.status)
			assert.Regexp(t, c.message, got.stdout+got.stderr)
			assert.LessOrEqual(t, strings.Count(got.stdout+got.stderr, "\n"), 4, got.stderr)
		})
	}
}

func TestSignals(t *testing.T) {
	t.Parallel()
	command := weft(t, "-cp", probeFolder(t), "Probe", "hook")
	pipe, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	output := bufio.NewReader(pipe)
	await := func(text string) {
		for line := ""; !strings.Contains(line, text); {
			line, err = output.ReadString('\n')
			require.NoError(t, err, "waiting for %q", text)
		}
	}
	await("ready")
	require.NoError(t, command.Process.Signal(unix.SIGQUIT))
	await("at Probe.main(Probe.java:")
	require.NoError(t, command.Process.Signal(unix.SIGTERM))
	await("hook ran")
	_, _ = io.Copy(io.Discard, output)
	require.Error(t, command.Wait())
	assert.Equal(t, 128+int(unix.SIGTERM), command.ProcessState.ExitCode())
}

func TestClosedOutputIsAnErrorAndNotASignal(t *testing.T) {
	t.Parallel()
	command := weft(t, "-cp", probeFolder(t), "Probe", "flood")
	pipe, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	require.NoError(t, pipe.Close())
	require.Error(t, command.Wait())
	assert.Equal(t, 7, command.ProcessState.ExitCode())
}
