package command

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/vm/native"
)

func parseLine(line string) (map[string]string, error) {
	words, err := splitWords(line)
	if err != nil {
		return nil, err
	}
	return find(words[0]).parse(words[1:])
}

func TestArguments(t *testing.T) {
	for line, want := range map[string]map[string]string{
		"Thread.print -l -e=FALSE\r\n":         {"-l": "true", "-e": "false"},
		"GC.heap_dump -all l'été=1.hprof":      {"-all": "true", "filename": "l'été=1.hprof"},
		`GC.heap_dump -gz=1 "a b.hprof"`:       {"-gz": "1", "filename": "a b.hprof"},
		"GC.heap_dump filename='a b' -gz=2":    {"-gz": "2", "filename": "a b"},
		"VM.set_flag HeapDumpPath ''":          {"name": "HeapDumpPath", "value": ""},
		"VM.classloaders show-classes":         {"show-classes": "true"},
		"VM.classloaders show-classes=false":   {"show-classes": "false"},
		"VM.class_hierarchy -s java.util.List": {"-s": "true", "classname": "java.util.List"},
	} {
		got, err := parseLine(line)
		assert.NoError(t, err, line)
		assert.Equal(t, want, got, line)
	}
	for line, message := range map[string]string{
		"GC.heap_dump":         "The argument 'filename' is mandatory.",
		"GC.heap_dump -x f":    "Unknown argument '-x'",
		"GC.heap_dump f g":     "Unknown argument 'g'",
		"GC.heap_dump -gz f":   "'-gz': '' is no INT",
		"Thread.print -l=2":    "'-l': '2' is no BOOLEAN",
		`GC.heap_dump "no end`: "a quote is not closed",
	} {
		_, err := parseLine(line)
		assert.ErrorContains(t, err, message, line)
	}
}

func TestAnyLineIsParsedOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.SampledFrom(commands()).Draw(t, "command")
		values, err := parseLine(c.name + " " + rapid.StringMatching(`(-all|-gz|filename|-l|[ ='"1é-])*`).Draw(t, "arguments"))
		assert.NotEqual(t, err == nil, values == nil)
		for name := range values {
			assert.True(t, slices.ContainsFunc(c.parameters, func(p parameter) bool { return p.name == name }))
		}
	})
}

func TestHelpAndDocsCoverEveryCommand(t *testing.T) {
	docs, err := os.ReadFile("../../../docs/tools.md")
	require.NoError(t, err)
	assert.True(t, slices.IsSortedFunc(commands(), func(a, b command) int { return strings.Compare(a.name, b.name) }))
	for _, c := range commands() {
		var help strings.Builder
		require.NoError(t, new(Service).execute(native.Env{}, &help, c.name+" --help"))
		assert.Contains(t, help.String(), "Syntax : "+c.name)
		assert.Contains(t, string(docs), "`"+c.name)
		for i, p := range c.parameters {
			assert.Contains(t, help.String(), "\t"+p.name+" : ")
			assert.False(t, i > 0 && c.parameters[i-1].isOption() && !p.isOption(), "%s: arguments come first", c.name)
		}
	}
}

func TestCreateNeverWritesThroughALink(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("precious", []byte("kept"), 0o644))
	require.NoError(t, os.Symlink("precious", "soft"))
	require.NoError(t, os.Link("precious", "hard"))
	_, err := create("soft", true)
	assert.EqualError(t, err, "Unable to create soft: File exists")
	_, err = create("hard", false)
	assert.EqualError(t, err, "Unable to create hard: File exists")

	file, err := create("hard", true)
	require.NoError(t, err)
	info, err := file.Stat()
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	require.NoError(t, file.Close())
	kept, err := os.ReadFile("precious")
	require.NoError(t, err)
	assert.Equal(t, "kept", string(kept))
}

func TestDumpPath(t *testing.T) {
	folder, standard := t.TempDir(), expandPID("java_pid%p.hprof")
	assert.Equal(t, standard, dumpPath("", 0))
	assert.Equal(t, filepath.Join(folder, standard+".gz"), dumpPath(folder, 1))
	assert.Regexp(t, `^oom-\d+$`, dumpPath("oom-%p", 1))
}
