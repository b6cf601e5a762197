package logging

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func open(t *testing.T, options ...string) (l *Logger, out, errOut *strings.Builder) {
	var s Settings
	for _, option := range options {
		idle, err := s.Add(option)
		require.NoError(t, err, option)
		require.Empty(t, idle, option)
	}
	out, errOut = new(strings.Builder), new(strings.Builder)
	l, err := Open(s, out, errOut)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return l, out, errOut
}

func TestSelections(t *testing.T) {
	for options, want := range map[string]string{
		"safepoint::none":                               "s ",
		"::none":                                        "g s ",
		"all=trace,safepoint*=off::none":                "b g m ",
		"gc*,MonitorInflation=debug::none":              "g m ",
		"biasedlocking=debug::none":                     "",
		"gc safepoint::none":                            "g s ",
		"gc disable safepoint::none":                    "s ",
		"all=warning,class+load=off:stdout:none":        "",
		"biasedlocking=trace gc:stderr safepoint::none": "b s ",
	} {
		l, out, _ := open(t, strings.Fields(options)...)
		l.Printf(BiasedLocking, Trace, "b")
		l.Printf(GC, Info, "g")
		l.Printf(MonitorInflation, Debug, "m")
		l.Printf(Safepoint, Info, "s")
		assert.Equal(t, want, strings.ReplaceAll(out.String(), "\n", " "), options)
	}
}

func TestDecorationsComeInAFixedOrderAndLineUp(t *testing.T) {
	l, out, errOut := open(t, "all", "gc:stderr:tg,l,ti,p,hn,un,tn,um,tm,u,utc,time")
	l.Printf(Safepoint, Info, "%d%%", 1)
	l.Printf(GC, Info, "%s", "100%")
	assert.Regexp(t, `^\[\d+\.\d{3}s\]\[info\]\[safepoint\] 1%\n\[\d+\.\d{3}s\]\[info\]\[gc       \] 100%\n$`, out.String())
	const date = `\[\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}[-+]\d{4}\]`
	assert.Regexp(t, fmt.Sprintf(`^%s%[1]s\[[\d.]+s\](\[\d+ms\]){2}(\[\d+ns\]){2}\[.*\]\[%d\]\[\d+\]\[info\]\[gc\] 100%%\n$`, date, os.Getpid()), errOut.String())
	assert.False(t, l.Enabled(GC, Debug))
}

func TestMistakesAreNamed(t *testing.T) {
	for option, want := range map[string]string{
		"safepiont":                         `invalid tag "safepiont"`,
		"gc,":                               `invalid tag ""`,
		"gc=loud":                           `invalid level "loud"`,
		"gc::uptime,colour":                 `invalid decorator "colour"`,
		"gc:file=":                          "expected a path",
		"gc:stdout::filecount=2":            `invalid output option "filecount=2"`,
		"gc:f::filesize=99999999999999999g": "invalid output option",
		"gc:f:::more":                       `"more" follows`,
	} {
		_, err := new(Settings).Add(option)
		assert.ErrorContains(t, err, want, option)
	}
	idle, err := new(Settings).Add("gc,gc+tlab=debug,class*")
	require.NoError(t, err)
	assert.Equal(t, []string{"gc+tlab=debug", "class*"}, idle)

	var s Settings
	_, err = s.Add("gc:" + filepath.Join(t.TempDir(), "absent", "log"))
	require.NoError(t, err)
	_, err = Open(s, nil, nil)
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestAnyOptionIsAcceptedOrRefused(t *testing.T) {
	words := []string{":", ",", "=", "+", "*", `"`, "gc", "all", "info", "file=", "u", "none", "filesize", "filecount", "1", "k", "é"}
	rapid.Check(t, func(t *rapid.T) {
		option := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 12).Draw(t, "words"), "")
		var s Settings
		if _, err := s.Add(option); err == nil {
			assert.Len(t, s.outputs, 1)
		}
	})
}

func TestFilesRotate(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, fmt.Sprintf("a: é %d.log", os.Getpid()))
	require.NoError(t, os.WriteFile(path, []byte("earlier run\n"), 0o600))
	contents := func(suffix string) string {
		text, err := os.ReadFile(path + suffix)
		require.NoError(t, err)
		return string(text)
	}
	l, _, _ := open(t, `gc:file="`+dir+`/a: é %p.log":none:filecount=2,filesize=4`)
	assert.Equal(t, "earlier run\n", contents(".0"))
	for i := range 5 {
		l.Printf(GC, Info, "%d", i)
	}
	assert.Equal(t, []string{"0\n1\n", "2\n3\n", "4\n"}, []string{contents(".1"), contents(".0"), contents("")})
}
