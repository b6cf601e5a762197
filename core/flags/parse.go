package flags

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ErrNoProgram is the error of a command line that names nothing to run.
var ErrNoProgram = errors.New("no main class, jar, module or source file was given")

// Refusal is the error of an option that is unknown or malformed. It has java's wording, which build
// tools look for.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// parser holds what matters only until the command line has been read.
type parser struct {
	Options
	words []string
	// fromFile counts the words, at the front, that came from an argument file and so name no other.
	fromFile        int
	noArgumentFiles bool

	classPath     *string
	sourceRelease string
	repeats       map[string]int // by the prefix of a numbered property
	unrecognized  error
	// source is where the words come from.
	source Origin
	// find is a field because the table, whose rows call it, may not refer to itself.
	find func(name string) *flag
}

// Parse reads a command line without the program's name. lookupEnv supplies CLASSPATH,
// JAVA_TOOL_OPTIONS and JDK_JAVA_OPTIONS.
func Parse(args []string, lookupEnv func(string) (string, bool)) (*Options, error) {
	p := &parser{find: find}
	if path, found := lookupEnv("CLASSPATH"); found {
		p.classPath = &path
	}
	for _, variable := range [...]struct {
		name, note string
		source     Origin
	}{
		{"JAVA_TOOL_OPTIONS", "Picked up ", Environment}, {"JDK_JAVA_OPTIONS", "NOTE: Picked up ", CommandLine},
	} {
		if text, found := lookupEnv(variable.name); found {
			p.source, p.Notes = variable.source, append(p.Notes, variable.note+variable.name+": "+text)
			if err := p.readVariable(variable.name, text); err != nil {
				return nil, err
			}
		}
	}
	p.source = CommandLine
	if err := p.read(args); err != nil {
		return nil, err
	}
	if err := p.finish(); err != nil {
		return nil, err
	}
	return &p.Options, nil
}

// ParseOptions reads the options of a VM that runs no program of its own. It heeds no environment variable.
func ParseOptions(args []string) (*Options, error) {
	p := &parser{find: find, source: CommandLine}
	if err := p.read(args); err != nil {
		return nil, err
	}
	if p.Launch != 0 || p.Action != RunMain {
		return nil, errors.New("these options may not say what to run")
	}
	if p.Check.Simulates() || p.Race.Enabled || p.LockReport != "" || p.PrintLockStatistics || p.OnDeadlock != Hang {
		return nil, errors.New("an option that checks or reports on a run needs a program")
	}
	p.Action = BootOnly
	return &p.Options, p.finish()
}

func (p *parser) readVariable(name, text string) error {
	words, closed := splitWords(text, false)
	if !closed {
		return fmt.Errorf("unmatched quote in environment variable %s", name)
	}
	if err := p.read(words); err != nil {
		return fmt.Errorf("%w (in environment variable %s)", err, name)
	}
	if p.Launch != 0 || p.Action != RunMain {
		return fmt.Errorf("environment variable %s may hold options, but may not say what to run", name)
	}
	return nil
}

// read applies options until it meets the program, and leaves the rest as that program's arguments.
func (p *parser) read(words []string) error {
	for p.words = words; p.Main == "" && p.Action != BootOnly && p.Action != ShowHelp; {
		word, found, err := p.next()
		if !found {
			return err
		}
		if !strings.HasPrefix(word, "-") {
			if word == "" {
				return ErrNoProgram
			}
			p.Main, p.Launch = word, max(p.Launch, LaunchClass)
		} else if err := p.apply(word); err != nil {
			return err
		}
	}
	p.Args = slices.Clone(p.words)
	return nil
}

// next takes a word, opening argument files on the way.
func (p *parser) next() (word string, found bool, err error) {
	for len(p.words) > 0 {
		word, p.words = p.words[0], p.words[1:]
		path, isFile := strings.CutPrefix(word, "@")
		switch {
		case p.fromFile > 0:
			p.fromFile--
			return word, true, nil
		case !isFile || path == "" || p.noArgumentFiles:
			return word, true, nil
		case path[0] == '@':
			return path, true, nil
		}
		words, err := readArgumentFile(path)
		if err != nil {
			return "", false, err
		}
		p.words, p.fromFile = append(words, p.words...), len(words)
	}
	return "", false, nil
}

func (p *parser) apply(word string) error {
	if setting, isFlag := strings.CutPrefix(word, "-XX:"); isFlag {
		return p.applyFlag(word, setting)
	}
	for i := range table {
		for j := range table[i].options {
			o := &table[i].options[j]
			if name, value, matched := o.match(word); matched {
				return p.applyOption(o, word, name, value)
			}
		}
	}
	if err := refuseUnsupported(word); err != nil {
		return err
	}
	if name, _, _ := strings.Cut(word, "="); p.passOver(word, name) {
		return nil
	}
	err := Refusal("Unrecognized option: " + word)
	if !strings.HasPrefix(word, "-X") {
		return err
	}
	p.unrecognized = cmp.Or(p.unrecognized, error(err))
	return nil
}

func (p *parser) applyOption(o *option, word, name, value string) (err error) {
	if o.syntax == separate && name == word {
		var found bool
		if value, found, err = p.next(); err != nil {
			return err
		} else if !found {
			return fmt.Errorf("%s requires %s", name, o.value)
		}
		long, _, _ := strings.Cut(o.names, " ")
		word = long + "=" + value
	}
	if err := o.set(p, value); err != nil {
		return Refusal("Invalid option " + word + ": " + err.Error())
	}
	if !o.launcher {
		p.VMArgs = append(p.VMArgs, word)
	}
	return nil
}

// applyFlag takes +Name, -Name or Name=value.
func (p *parser) applyFlag(word, setting string) error {
	value, isSwitch := "", strings.HasPrefix(setting, "+") || strings.HasPrefix(setting, "-")
	if isSwitch {
		value, setting = strconv.FormatBool(setting[0] == '+'), setting[1:]
	}
	name, given, hasValue := strings.Cut(setting, "=")
	switch f := find(name); {
	case f == nil:
		if err := refuseUnsupported(word); err != nil {
			return err
		}
		if !p.passOver(word, name) && p.unrecognized == nil {
			p.unrecognized = Refusal("Unrecognized VM option '" + setting + "'" + suggestion(name))
		}
		return nil
	case f.isSwitch() && !isSwitch:
		return Refusal("Missing +/- setting for VM option '" + setting + "'")
	case isSwitch && !f.isSwitch():
		return Refusal("Unexpected +/- setting in VM option '" + setting + "'")
	case isSwitch == hasValue:
		return Refusal("Improperly specified VM option '" + setting + "': expected " + f.usage())
	}
	if err := p.assign(name, value+given); err != nil {
		return Refusal("Improperly specified VM option '" + setting + "': " + err.Error())
	}
	p.VMArgs = append(p.VMArgs, word)
	return nil
}

// assign sets a flag of the table.
func (p *parser) assign(name, value string) error {
	return p.find(name).assign(&p.Options, value, p.source)
}

// finish checks what depends on several options, and turns the program's name into properties.
func (p *parser) finish() error {
	if p.unrecognized != nil && !p.IgnoreUnrecognized {
		return p.unrecognized
	}
	if err := cmp.Or(p.finishRace(), p.finishCheck(), p.finishCollector()); err != nil {
		return err
	}
	if p.PrintFlagsInitial {
		p.Action = ShowFlags
	}
	if p.Action == ReportHeap && (p.Main == "" || len(p.Args) > 0) {
		return errors.New("--heap-report takes one heap dump, as in weft --heap-report=report.html dump.hprof")
	}
	if p.Action == RunMain || p.Action == DryRun {
		if err := p.nameProgram(); err != nil {
			return err
		}
	}
	if p.AutoBoxCacheMax != 0 {
		p.define("java.lang.Integer.IntegerCache.high", strconv.Itoa(p.AutoBoxCacheMax))
	}
	if p.classPath != nil {
		p.define("java.class.path", expandClassPath(*p.classPath))
	}
	if p.Launch == LaunchJar {
		p.define("java.class.path", p.Main)
	}
	return nil
}

func (p *parser) nameProgram() error {
	if p.Main == "" {
		if p.Launch == LaunchJar {
			return errors.New("-jar requires a jar file")
		}
		if p.Check.needsNoMain() {
			return nil
		}
		return ErrNoProgram
	}
	if p.sourceRelease != "" && p.Launch != LaunchClass {
		return errors.New("--source cannot be combined with -jar or --module")
	}
	if p.Launch == LaunchClass && (p.sourceRelease != "" || isSourceFile(p.Main)) {
		p.Launch, p.Args = LaunchSource, slices.Insert(p.Args, 0, p.Main)
		p.VMArgs = append(p.VMArgs, "--add-modules=ALL-DEFAULT") // which holds anyway, with no main module
		p.define("sun.java.command", strings.Join(p.Args, " "))
		return nil
	}
	p.define("sun.java.command", strings.Join(append([]string{p.Main}, p.Args...), " "))
	return nil
}

func isSourceFile(name string) bool {
	if !strings.HasSuffix(name, ".java") {
		return false
	}
	_, err := os.Stat(name)
	return err == nil
}

func (p *parser) define(name, value string) {
	p.Properties = append(p.Properties, Property{name, value})
}

// defineNext adds to a series of properties whose names end in 0, 1, 2 and so on.
func (p *parser) defineNext(prefix, value string) {
	if p.repeats == nil {
		p.repeats = make(map[string]int)
	}
	p.define(prefix+strconv.Itoa(p.repeats[prefix]), value)
	p.repeats[prefix]++
}
