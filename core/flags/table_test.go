package flags

import (
	goflag "flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var update = goflag.Bool("update", false, "rewrite the generated part of docs/options.md")

// reference is the table in Markdown.
func reference() string {
	var page strings.Builder
	escape := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`)
	sentence := func(help string) string { return escape.Replace(strings.ToUpper(help[:1])+help[1:]) + "." }
	code := func(forms ...string) string {
		return "`" + strings.ReplaceAll(strings.Join(forms, "`, `"), "|", `\|`) + "`"
	}
	for _, s := range table {
		fmt.Fprintf(&page, "\n## %s\n\n| Option | Meaning |\n| --- | --- |\n", s.title)
		for _, o := range s.options {
			fmt.Fprintf(&page, "| %s | %s |\n", code(o.usage()...), sentence(o.help))
		}
		for _, f := range s.flags {
			fmt.Fprintf(&page, "| %s | %s%s |\n", code(f.usage()), sentence(f.explanation()), map[manageability]string{manageable: " Manageable."}[f.manageable])
		}
	}
	page.WriteString("\n## Options with no meaning on weft\n\nEach is accepted with one warning on standard error.\n\n| Options | On weft |\n| --- | --- |\n")
	for _, group := range meaningless {
		fmt.Fprintf(&page, "| %s | %s |\n", code(strings.Fields(group.names)...), sentence(group.reason))
	}
	fmt.Fprintf(&page, "\nNo flag is locked, so %s need no warning.\n\n", code(strings.Fields(granted)...))
	return page.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/options.md"
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	parts := regexp.MustCompile(`(?s)^(.*<!-- Generated .*? -->\n)(.*)(<!-- End .*)$`).FindStringSubmatch(string(page))
	require.NotNil(t, parts)
	if *update {
		parts[2] = reference()
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(parts[1:], "")), 0o644))
	}
	assert.Equal(t, reference(), parts[2], "run: go test ./core/flags -run Reference -update")
}

func TestNamesAreUniqueAndInTheHelp(t *testing.T) {
	seen := map[string]bool{}
	note := func(names string) {
		for name := range strings.FieldsSeq(names) {
			assert.False(t, seen[name], name)
			seen[name] = true
		}
	}
	for _, s := range table {
		for _, o := range s.options {
			note(o.names)
		}
		for _, f := range s.flags {
			note(f.name)
		}
	}
	usage := Usage()
	for name := range seen {
		assert.Contains(t, usage, name)
	}
	note(granted)
	for _, group := range meaningless {
		note(group.names)
	}
}

func setting(t require.TestingT, o *Options, name string) Setting {
	s, found := o.Setting(name)
	require.True(t, found, name)
	return s
}

func TestAFlagReadsBackWhatItWasSetToAndChangesNoOther(t *testing.T) {
	defaults := new(Options).Settings()
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SampledFrom(defaults).Draw(t, "flag")
		want.Origin, want.Value = CommandLine, rapid.StringMatching([...]string{
			Bool: "true|false", Number: "0|[1-9][0-9]{0,4}", Size: "[1-9][0-9]{3,9}", Fraction: `[1-9][0-9]?\.[0-9]{6}`, Text: ".*",
		}[want.Type]).Draw(t, "value")
		o, err := Parse([]string{want.String(), "M"}, environment())
		if err != nil {
			assert.Regexp(t, "expected a (number|size) from", err.Error())
			return
		}
		if want.Name == "ThreadStackSize" && want.Value == "0" {
			want.Value = "1024"
		}
		for i, got := range o.Settings() {
			assert.Equal(t, map[bool]Setting{true: want, false: defaults[i]}[got.Name == want.Name], got)
		}
	})
}

func TestOrigins(t *testing.T) {
	o, err := Parse([]string{"-Xmx64m", "-Xss2m", "-Xbatch", "-XX:+UseBiasedLocking", "M"}, environment("JAVA_TOOL_OPTIONS", "-verbose:gc -Xmx8m"))
	require.NoError(t, err)
	o.InitialHeapSize = 1 << 20
	assert.Equal(t, "-XX:-BackgroundCompilation -XX:InitialHeapSize=1048576 -XX:MaxHeapSize=67108864 -XX:+PrintGC "+
		"-XX:ThreadStackSize=2048 -XX:+UseBiasedLocking \n", o.Summary())
	for name, origin := range map[string]Origin{"MaxHeapSize": CommandLine, "PrintGC": Environment, "InitialHeapSize": Ergonomic, "VerifyHeap": Default} {
		assert.Equal(t, origin, setting(t, o, name).Origin, name)
	}
	assert.Contains(t, o.Listing(), "\n   size_t MaxHeapSize                              = 67108864                                  {product} {command line}\n")
	assert.Equal(t, ShowFlags, parse(t, "-XX:+PrintFlagsInitial").Action)
}

func TestOnlyManageableFlagsChange(t *testing.T) {
	given := parse(t, "-Xmx64m", "M")
	live := NewLive(*given)
	assert.ErrorContains(t, live.Set("MaxHeapSize", "1g", Attach), "cannot be changed")
	assert.ErrorContains(t, live.Set("BrewTea", "1", Attach), "does not exist")
	assert.ErrorContains(t, live.Set("HeapDumpGzipLevel", "10", Attach), "from 0 to 9")
	assert.Equal(t, given, live.Current())

	var setters sync.WaitGroup
	setters.Go(func() { assert.NoError(t, live.Set("HeapDumpOnOutOfMemoryError", "1", Attach)) })
	setters.Go(func() { assert.NoError(t, live.Set("HeapDumpPath", "thé=1", Management)) })
	setters.Wait()
	assert.Equal(t, Setting{"HeapDumpOnOutOfMemoryError", Bool, "true", Attach, true}, setting(t, live.Current(), "HeapDumpOnOutOfMemoryError"))
	assert.Equal(t, Setting{"HeapDumpPath", Text, "thé=1", Management, true}, setting(t, live.Current(), "HeapDumpPath"))
}

func TestMeaninglessOptionsGetOneWarningEach(t *testing.T) {
	line := []string{"-XX:MaxPermSize=64m", "-XX:+UseSharedSpaces", "-XX:MaxPermSize=1g", "-XX:+UnlockDiagnosticVMOptions"}
	o := parse(t, append(line, "M")...)
	require.Len(t, o.Notes, 2)
	assert.Contains(t, o.Notes[0], "MaxPermSize; it has no meaning on weft")
	assert.Contains(t, o.Notes[1], "UseSharedSpaces")
	assert.Equal(t, line, o.VMArgs)
	assert.Equal(t, "\n", o.Summary())
}

func TestTheNearestNameIsSuggested(t *testing.T) {
	for option, message := range map[string]string{
		"-XX:+UseBiasedLockin": "Unrecognized VM option 'UseBiasedLockin'\nDid you mean '(+/-)UseBiasedLocking'?",
		"-XX:maxheapsize=1g":   "Unrecognized VM option 'maxheapsize=1g'\nDid you mean 'MaxHeapSize=<value>'?",
		"-XX:+HeavyMonitors":   "Unrecognized VM option 'HeavyMonitors'\nDid you mean '(+/-)UseHeavyMonitors'?",
		"-XX:+BrewTea":         "Unrecognized VM option 'BrewTea'",
	} {
		_, err := Parse([]string{option, "M"}, environment())
		assert.Equal(t, Refusal(message), err)
	}
}
