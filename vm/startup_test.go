package vm

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/jit"
)

// cachedRuns runs testdata/cached again and again with one cache.
type cachedRuns struct {
	*testing.T
	classes, cache string
}

type cachedRun struct {
	output, log string
}

func (r cachedRuns) run(environ []string, args ...string) cachedRun {
	folder := r.TempDir()
	log := filepath.Join(folder, "log")
	options, err := flags.Parse(append([]string{"-Xbatch", "-Xlog:cds:file=" + log, "-cp", r.classes}, args...),
		func(string) (string, bool) { return "", false })
	require.NoError(r, err)
	output, err := os.Create(filepath.Join(folder, "output"))
	require.NoError(r, err)
	vm, err := New(Config{Options: options, Stdout: output, Stderr: output, Environ: environ, CachePath: r.cache})
	require.NoError(r, err)
	status, err := vm.Run()
	require.NoError(r, err)
	require.NoError(r, vm.Close())
	require.NoError(r, output.Close())
	result := cachedRun{r.read(output.Name()), r.read(log)}
	assert.Zero(r, status, result.output)
	return result
}

func (r cachedRuns) read(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(r, err)
	return string(content)
}

func (r cachedRuns) files() []string {
	files, err := filepath.Glob(filepath.Join(r.cache, "*"))
	require.NoError(r, err)
	return files
}

// count returns the number in front of some words of the log.
func (r cachedRun) count(t *testing.T, words string) int {
	match := regexp.MustCompile(`(\d+) ` + words).FindStringSubmatch(r.log)
	require.NotNil(t, match, r.log)
	n, err := strconv.Atoi(match[1])
	require.NoError(t, err)
	return n
}

func TestStartUpCache(t *testing.T) {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/cached/Cached.java", "testdata/cached/first/Base.java",
		"--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED"))
	for name, test := range map[string]func(cachedRuns){
		"folded values are checked again":       checkFoldedValues,
		"no value of a run is kept":             checkSecrets,
		"the surroundings are those of the run": checkSurroundings,
		"module options hold for one run":       checkModuleOptions,
		"edited classes are not taken for old":  checkEdits,
		"damage and races cost only time":       checkDamage,
		"a listing is whole in every run":       checkListings,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(cachedRuns{t, classes, filepath.Join(t.TempDir(), "thé cache")})
		})
	}
}

func checkFoldedValues(r cachedRuns) {
	outputs := map[string]string{
		"3": "[60000, 20000, 60000, 20000, 20000, 20000, 199990055]\ninitialised\n[199990055, 199990055, 199990000]\n",
		"5": "[100000, 20000, 100000, 20000, 20000, 20000, 199990055]\ninitialised\n[199990055, 199990055, 199990000]\n",
		"4": "[80000, 0, 80000, 0, 40000, 0, 199945]\ninitialised\n[199990055, 199945, 199990000]\n",
	}
	for i, n := range []string{"3", "3", "5", "4", "3"} {
		result := r.run(nil, "-Dn="+n, "Cached", "fold")
		assert.Equal(r, outputs[n], result.output)
		if i == 1 {
			assert.Greater(r, result.count(r.T, "classes outside"), 10)
			assert.Equal(r, jit.Available, result.count(r.T, "compiled methods came") > 20, result.log)
		}
	}
}

func checkListings(r cachedRuns) {
	for _, option := range []string{"-XX:+PrintInlining", "-XX:PrintCode=Cached."} {
		for range 2 {
			result := r.run(nil, option, "-Dn=3", "Cached", "fold")
			assert.Equal(r, jit.Available, strings.Contains(result.output, " bytes in "))
			assert.NotContains(r, result.output, "from the cache")
		}
	}
}

func checkSecrets(r cachedRuns) {
	const number uint64 = 0x5ec2e7_1234_5678
	secrets := []string{"SecretArgument01", "SecretProperty", "SecretVariable"}
	for range 2 {
		r.run([]string{"TEXT=" + secrets[2]}, "-Dtext="+secrets[1], "-Dnumber="+strconv.FormatUint(number, 10), "Cached", "secret", secrets[0])
	}
	require.Len(r, r.files(), 2)
	for _, file := range r.files() {
		content := r.read(file)
		for _, secret := range append(secrets, string(binary.LittleEndian.AppendUint64(nil, number)), r.classes) {
			assert.False(r, strings.Contains(content, secret), "%q is in the cache", secret)
		}
	}
}

func checkSurroundings(r cachedRuns) {
	first := r.run([]string{"TEXT=one", "LC_ALL=fr_FR.UTF-8", "TZ=Asia/Tokyo"}, "-Duser.home=/a", "-Xmx64m", "-ea", "-XX:ActiveProcessorCount=3",
		"-XX:AutoBoxCacheMax=1000", "Cached", "surroundings")
	assert.Equal(r, "[/a, one, fr_FR, Asia/Tokyo, false, 3, true, true]\n", first.output)
	second := r.run([]string{"TEXT=two", "LC_ALL=de_DE.UTF-8", "TZ=UTC"}, "-Duser.home=/b", "-Xmx200m", "-XX:ActiveProcessorCount=1",
		"-XX:AutoBoxCacheMax=128", "Cached", "surroundings")
	assert.Equal(r, "[/b, two, de_DE, UTC, true, 1, false, false]\n", second.output)
	assert.Contains(r, second.log, "read the program's file")
}

func checkModuleOptions(r cachedRuns) {
	const usual = "[java.logging, false, IllegalAccessError, true, true, true]\n"
	opened := []string{"--add-opens=java.base/java.lang=ALL-UNNAMED", "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED"}
	for _, step := range []struct {
		options []string
		output  string
	}{
		{opened, "[java.logging, true, true, true, true, true]\n"},
		{nil, usual},
		{[]string{"--limit-modules=java.base"}, "[ClassNotFoundException, false, IllegalAccessError, NullPointerException, true, true]\n"},
		{[]string{"-esa"}, usual},
	} {
		assert.Equal(r, step.output, r.run(nil, append(step.options, "Cached", "modules")...).output, step.options)
	}
}

func checkEdits(r cachedRuns) {
	const before, after = "[20000, 340000, 60000, null]\n", "[40000, 740000, NoSuchFieldError, VerifyError]\n"
	edited := r
	edited.classes = r.TempDir()
	require.NoError(r, os.CopyFS(edited.classes, os.DirFS(r.classes)))
	require.NoError(r, javatest.Compile(edited.classes, "testdata/cached/edited/Base.java"))
	assert.Equal(r, before, r.run(nil, "Cached", "edits").output)
	result := edited.run(nil, "Cached", "edits")
	assert.Equal(r, after, result.output)
	assert.Positive(r, result.count(r.T, "classes outside"))
	assert.Equal(r, before, r.run(nil, "Cached", "edits").output)
}

func checkDamage(r cachedRuns) {
	const output = "[20000, 340000, 60000, null]\n"
	var firstRuns sync.WaitGroup
	for range 2 {
		firstRuns.Go(func() { assert.Equal(r, output, r.run(nil, "Cached", "edits").output) })
	}
	firstRuns.Wait()
	require.Len(r, r.files(), 2)
	for _, file := range r.files() {
		require.NoError(r, os.Truncate(file, 100_000))
	}
	result := r.run(nil, "Cached", "edits")
	assert.Equal(r, output, result.output)
	assert.Contains(r, result.log, "read a new base")

	require.NoError(r, os.Chmod(r.cache, 0o777))
	result = r.run(nil, "Cached", "edits")
	assert.Equal(r, output, result.output)
	assert.Contains(r, result.log, "others can write to it")
}
