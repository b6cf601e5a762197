package flags

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func environment(pairs ...string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0] == name {
				return pair[1], true
			}
		}
		return "", false
	}
}

func parse(t require.TestingT, args ...string) *Options {
	options, err := Parse(args, environment())
	require.NoError(t, err)
	return options
}

func property(o *Options, name string) string {
	value, _ := o.Property(name)
	return value
}

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

func TestWaysToLaunch(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "A.java", "")
	for _, c := range []struct {
		line, main, args, classPath string
		launch                      Launch
	}{
		{"-cp x Main -cp y", "Main", "-cp y", "x", LaunchClass},
		{"--class-path=x -Djava.class.path=y Main", "Main", "", "y", LaunchClass},
		{"-cp x -jar -Xint a.jar b", "a.jar", "b", "a.jar", LaunchJar},
		{"-p mods -m m/M -version", "m/M", "-version", "", LaunchModule},
		{"--module=m", "m", "", "", LaunchModule},
		{"A.java b", "A.java", "A.java b", "", LaunchSource},
		{"--source 17 script b", "script", "script b", "", LaunchSource},
		{"Absent.java", "Absent.java", "", "", LaunchClass},
	} {
		o := parse(t, strings.Fields(c.line)...)
		assert.Equal(t, c.launch, o.Launch, c.line)
		assert.Equal(t, c.main, o.Main, c.line)
		assert.Equal(t, c.args, strings.Join(o.Args, " "), c.line)
		assert.Equal(t, c.classPath, property(o, "java.class.path"), c.line)
	}
}

func TestModuleOptionsBecomeProperties(t *testing.T) {
	o := parse(t, "--add-opens", "a/b=c", "--add-opens=d/e=f", "-p", "mods", "-m", "m/M")
	assert.Equal(t, "a/b=c", property(o, "jdk.module.addopens.0"))
	assert.Equal(t, "d/e=f", property(o, "jdk.module.addopens.1"))
	assert.Equal(t, "m", property(o, "jdk.module.main"))
	assert.Equal(t, []string{"--add-opens=a/b=c", "--add-opens=d/e=f", "--module-path=mods"}, o.VMArgs)
}

func TestRefusals(t *testing.T) {
	for line, message := range map[string]string{
		"":                                    "no main class",
		"-jar":                                "-jar requires a jar file",
		"-cp":                                 "-cp requires path",
		"-cp=x M":                             "Unrecognized option: -cp=x",
		"--brew M":                            "Unrecognized option: --brew",
		"-XX:+BrewTea M":                      "Unrecognized VM option 'BrewTea'",
		"-XX: M":                              "Unrecognized VM option ''",
		"-XX:UseBiasedLocking M":              "Missing +/- setting for VM option 'UseBiasedLocking'",
		"-XX:+MaxHeapSize M":                  "Unexpected +/- setting in VM option 'MaxHeapSize'",
		"-XX:MaxHeapSize M":                   "Improperly specified VM option 'MaxHeapSize'",
		"-XX:+PrintGC=true M":                 "Improperly specified VM option 'PrintGC=true'",
		"-XX:MaxRAMPercentage=NaN M":          "expected a percentage",
		"-Xintx M":                            "Unrecognized option",
		"-Xmx12q M":                           "Invalid option -Xmx12q",
		"-Xmx M":                              "Invalid option -Xmx",
		"-Xmx64g M":                           "from 2m to 32g",
		"-Xmx9999999999t M":                   "expected a size",
		"-Xss1k M":                            "from 64k to 1g",
		"-XX:CompileThreshold=0 M":            "expected a number",
		"-D=x M":                              "name of a property",
		"--add-opens= M":                      "expected a value",
		"--patch-module java.base=x M":        "cannot patch",
		"--source 17 -jar a.jar":              "cannot be combined",
		"@absent M":                           "could not open `absent'",
		"-XX:+IgnoreUnrecognizedVMOptions -q": "Unrecognized option: -q",
	} {
		_, err := Parse(strings.Fields(line), environment())
		assert.ErrorContains(t, err, message, line)
	}
	assert.Empty(t, parse(t, "-XX:+BrewTea", "-XX:+IgnoreUnrecognizedVMOptions", "M").VMArgs[1:])
}

func TestEnvironment(t *testing.T) {
	o, err := Parse([]string{"-Db=3", "M"}, environment("CLASSPATH", "lib", "JAVA_TOOL_OPTIONS", "-Da='1 1' -Db=1", "JDK_JAVA_OPTIONS", "-Xint"))
	require.NoError(t, err)
	assert.Equal(t, []string{"lib", "1 1", "3"}, []string{property(o, "java.class.path"), property(o, "a"), property(o, "b")})
	assert.Equal(t, Interpreted, o.Execution)
	assert.Equal(t, []string{"Picked up JAVA_TOOL_OPTIONS: -Da='1 1' -Db=1", "NOTE: Picked up JDK_JAVA_OPTIONS: -Xint"}, o.Notes)

	for _, text := range []string{"Main", "-version", "-jar", "'open", "-q"} {
		_, err = Parse([]string{"M"}, environment("JDK_JAVA_OPTIONS", text))
		assert.ErrorContains(t, err, "JDK_JAVA_OPTIONS", text)
	}
}

func TestArgumentFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "mes args", "# a comment\r\n-cp \"thé dir\\\r\n    /a\\tb\" # another\r\n-Dx='#y'z\r\nMain @inner\r\n")
	o := parse(t, "@mes args", "@last")
	assert.Equal(t, "thé dir/a\tb", property(o, "java.class.path"))
	assert.Equal(t, "#yz", property(o, "x"))
	assert.Equal(t, []string{"@inner", "@last"}, o.Args)
	assert.Equal(t, "@Main", parse(t, "@@Main").Main)
}

func TestClassPathWildcards(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"top.jar", "lib/a.jar", "lib/b.JAR", "lib/c.zip"} {
		write(t, name, "")
	}
	assert.Equal(t, "top.jar:x::lib/a.jar:lib/b.JAR:none/*:lib/*.jar", property(parse(t, "-cp", "*:x::lib/*:none/*:lib/*.jar", "M"), "java.class.path"))
}

func TestAssertions(t *testing.T) {
	a := parse(t, "-ea", "-da:p...", "-ea:p.q...", "-da:p.q.Off", "-da:...", "-ea:java.util.List", "M").Assertions
	for class, enabled := range map[string]bool{"r.A": true, "p.A": false, "p.r.A": false, "p.q.r.A": true, "p.q.Off": false, "pq.A": true, "Top": false} {
		assert.Equal(t, enabled, a.Enabled(class, false), class)
	}
	assert.False(t, a.Enabled("java.util.Map", true))
	assert.True(t, a.Enabled("java.util.List", true))
}

func TestLastOptionWinsAndArgumentsPassUntouched(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want Options
		var line []string
		for range rapid.IntRange(0, 8).Draw(t, "options") {
			switch megabytes := rapid.IntRange(2, 1024).Draw(t, "megabytes"); rapid.IntRange(0, 3).Draw(t, "which") {
			case 0:
				unit := rapid.SampledFrom([]string{"", "k", "K", "m", "M"}).Draw(t, "unit")
				size := strconv.Itoa(megabytes<<map[string]int{"": 20, "k": 10, "K": 10}[unit]) + unit
				line, want.MaxHeapSize = append(line, rapid.SampledFrom([]string{"-Xmx", "-XX:MaxHeapSize="}).Draw(t, "name")+size), megabytes<<20
			case 1:
				line, want.StackSize = append(line, "-XX:ThreadStackSize="+strconv.Itoa(megabytes<<10)), megabytes<<20
			case 2:
				want.Execution = Execution(megabytes % 3)
				line = append(line, []string{"-Xmixed", "-Xint", "-Xcomp"}[want.Execution])
			case 3:
				want.NoBiasedLocking = megabytes%2 == 1
				line = append(line, "-XX:"+[]string{"+", "-"}[megabytes%2]+"UseBiasedLocking")
			}
		}
		args := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"-Xint", "@file", "--help"})), 1, 4).Draw(t, "args")
		got := parse(t, slices.Concat(line, []string{"Main"}, args)...)
		want.Launch, want.Main, want.Args, want.VMArgs, want.Properties = LaunchClass, "Main", args, line, got.Properties
		want.origins = got.origins
		assert.Equal(t, want, *got)
	})
}

func TestAnyCommandLineIsParsedOrRefused(t *testing.T) {
	var names []string
	for _, s := range table {
		for _, o := range s.options {
			names = append(names, strings.Fields(o.names)...)
		}
		for _, f := range s.flags {
			names = append(names, f.name)
		}
	}
	word := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "-XX:", "-XX:+"}).Draw(t, "prefix") + rapid.SampledFrom(names).Draw(t, "name") +
			rapid.StringMatching(`[=:]?[-0-9]{0,20}[kgt.]?`).Draw(t, "value")
	})
	rapid.Check(t, func(t *rapid.T) {
		options, err := Parse(rapid.SliceOf(word).Draw(t, "line"), environment())
		if err == nil && options.Action == RunMain {
			assert.NotEmpty(t, options.Main)
		}
		assert.NotEqual(t, err == nil, options == nil)
	})
}

func TestQuotedWordsSurviveAFile(t *testing.T) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("an é\\\"'#\n\r\t@"))), 1, 5).Draw(t, "words")
		var text string
		for _, word := range words {
			text += `"` + quote.Replace(word) + `"` + rapid.SampledFrom([]string{" ", "\r\n", " # note\n"}).Draw(t, "gap")
		}
		got, _ := splitWords(text, true)
		assert.Equal(t, words, got)
	})
}
