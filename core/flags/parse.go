package flags

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ErrNoProgram is the error of a command line that names nothing to run.
var ErrNoProgram = errors.New("no main class, jar, module or source file was given")

// parser holds what matters only until the command line has been read.
type parser struct {
	Options
	words []string
	// fromFile counts the words, at the front, that came from an argument file and so name no other.
	fromFile int

	classPath          *string
	sourceRelease      string
	repeats            map[string]int // by the prefix of a numbered property
	unrecognized       error
	ignoreUnrecognized bool
}

// Parse reads a command line without the program's name. lookupEnv supplies CLASSPATH,
// JAVA_TOOL_OPTIONS and JDK_JAVA_OPTIONS.
func Parse(args []string, lookupEnv func(string) (string, bool)) (*Options, error) {
	p := new(parser)
	if path, found := lookupEnv("CLASSPATH"); found {
		p.classPath = &path
	}
	for _, variable := range [...]struct{ name, note string }{
		{"JAVA_TOOL_OPTIONS", "Picked up "}, {"JDK_JAVA_OPTIONS", "NOTE: Picked up "},
	} {
		if text, found := lookupEnv(variable.name); found {
			if err := p.readVariable(variable.name, text); err != nil {
				return nil, err
			}
			p.Notes = append(p.Notes, variable.note+variable.name+": "+text)
		}
	}
	if err := p.read(args); err != nil {
		return nil, err
	}
	if err := p.finish(); err != nil {
		return nil, err
	}
	return &p.Options, nil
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
		case !isFile || path == "":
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
	for i := range table {
		f := &table[i]
		name, value, matched := f.match(word)
		if !matched {
			continue
		}
		if f.syntax == separate && name == word {
			var err error
			if value, matched, err = p.next(); err != nil {
				return err
			} else if !matched {
				return fmt.Errorf("%s requires %s", name, f.value)
			}
			long, _, _ := strings.Cut(f.names, " ")
			word = long + "=" + value
		}
		if err := f.set(p, value); err != nil {
			return fmt.Errorf("Invalid option %s: %w", word, err) //nolint:staticcheck // java's wording
		}
		if !f.launcher {
			p.VMArgs = append(p.VMArgs, word)
		}
		return nil
	}
	//nolint:staticcheck // java's wording, which build tools look for
	err := fmt.Errorf("Unrecognized option: %s (weft --help lists the options that weft implements)", word)
	if !strings.HasPrefix(word, "-X") {
		return err
	}
	if p.unrecognized == nil {
		p.unrecognized = err
	}
	return nil
}

// finish checks what depends on several options, and turns the program's name into properties.
func (p *parser) finish() error {
	if p.unrecognized != nil && !p.ignoreUnrecognized {
		return p.unrecognized
	}
	if p.Action == RunMain || p.Action == DryRun {
		if err := p.nameProgram(); err != nil {
			return err
		}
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
		return ErrNoProgram
	}
	if p.sourceRelease != "" && p.Launch != LaunchClass {
		return errors.New("--source cannot be combined with -jar or --module")
	}
	if p.Launch == LaunchClass && (p.sourceRelease != "" || isSourceFile(p.Main)) {
		p.Launch, p.Args = LaunchSource, slices.Insert(p.Args, 0, p.Main)
		p.defineNext("jdk.module.addmods.", "ALL-DEFAULT")
		p.VMArgs = append(p.VMArgs, "--add-modules=ALL-DEFAULT")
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

// parseSize reads a number of bytes, perhaps followed by k, m, g or t.
func parseSize(text string) (int, error) {
	shift := 0
	if last := len(text) - 1; last > 0 {
		if at := strings.IndexByte("kKmMgGtT", text[last]); at >= 0 {
			shift, text = 10*(at/2+1), text[:last]
		}
	}
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil || n > math.MaxInt>>shift {
		return 0, errors.New("expected a size such as 512k, 64m or 2g")
	}
	return int(n << shift), nil
}
