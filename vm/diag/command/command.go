// Package command answers the JDK's tools: the commands of jcmd, the operations behind jstack, jmap and
// jinfo, the counters of jstat, and the MXBeans that reach the same things from inside.
//
// Invariants:
//   - Every command is one row of one table, from which the parser and help both derive.
//   - Only a command that is marked as running Java code allocates in the heap or takes a lock of the
//     program's, so all the others work in a program that is out of memory or stuck.
//   - Every figure is measured. Where the tools ask for something that weft does not have, it is zero.
package command

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/agents"
	"github.com/weft-jvm/weft/vm/natives/lang"
)

// Service is the package's state in one VM. Its fields are complete before the VM boots.
type Service struct {
	Parts   *native.Parts
	Runtime *lang.Runtime
	Host    lang.Host
	Agents  *agents.Agents
	// Compiler is nil if the VM only interprets.
	Compiler *jit.Compiler
	Started  time.Time

	shared sharedCounters
	// exhausted is set, with the world stopped, when the heap is first full.
	exhausted   bool
	collections collectionWatch
}

// command is a row of the table.
type command struct {
	name, help, impact string
	parameters         []parameter
	runsJava           bool
	run                func(*call) error
}

// parameter is an option, known by its name, or an argument, known by its position. Arguments come first.
type parameter struct {
	name      string
	kind      kind
	mandatory bool
	// named makes an option of a text.
	named bool
	help  string
}

func (p parameter) isOption() bool { return p.kind != text || p.named || p.name[0] == '-' }

// kind is the type of a parameter, by HotSpot's name.
type kind string

const (
	boolean kind = "BOOLEAN"
	integer kind = "INT"
	text    kind = "STRING"
)

// call is one run of a command.
type call struct {
	*Service
	native.Env
	out    io.Writer
	values map[string]string
}

func (c *call) printf(format string, args ...any) { _, _ = fmt.Fprintf(c.out, format, args...) }

func (c *call) isSet(option string) bool { return c.values[option] == "true" }

func find(name string) *command {
	all := commands()
	if at := slices.IndexFunc(all, func(c command) bool { return c.name == name }); at >= 0 {
		return &all[at]
	}
	return nil
}

// execute runs each line as a command, until one fails.
func (s *Service) execute(e native.Env, out io.Writer, lines string) error {
	for line := range strings.Lines(lines) {
		words, err := splitWords(line)
		if err != nil {
			return err
		}
		if len(words) == 0 {
			continue
		}
		c := find(words[0])
		if c == nil {
			return core.IllegalArgumentException.Errorf("Unknown diagnostic command")
		}
		if len(words) == 2 && slices.Contains([]string{"-h", "-help", "--help"}, words[1]) {
			c, words = find("help"), []string{"help", c.name}
		}
		values, err := c.parse(words[1:])
		if err == nil {
			err = c.invoke(&call{s, e, out, values})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *command) invoke(with *call) error {
	if c.runsJava {
		if err := with.becomeJavaThread(); err != nil {
			return err
		}
	}
	return c.run(with)
}

// becomeJavaThread lasts until the end of [Service.Serve].
func (c *call) becomeJavaThread() error {
	if c.Object != core.Null {
		return nil
	}
	return c.Runtime.BeginThread(c.Env, "Attach Listener")
}

// splitWords splits a line at white space. Quotes count only at the start of a word or of a value, so that
// an apostrophe in a path is just that.
func splitWords(line string) (words []string, err error) {
	const space = " \t\r\n"
	for line = strings.TrimLeft(line, space); line != ""; line = strings.TrimLeft(line, space) {
		word := line
		if end := strings.IndexAny(line, space); end >= 0 {
			word = line[:end]
		}
		quoteAt := 0
		if word[0] != '"' && word[0] != '\'' {
			quoteAt = strings.IndexByte(word, '=') + 1
		}
		if quoteAt == len(word) || word[quoteAt] != '"' && word[quoteAt] != '\'' {
			words, line = append(words, word), line[len(word):]
			continue
		}
		quoted, rest, closed := strings.Cut(line[quoteAt+1:], line[quoteAt:quoteAt+1])
		if !closed {
			return nil, core.IllegalArgumentException.Errorf("Format error in diagnostic command arguments: a quote is not closed")
		}
		words, line = append(words, word[:quoteAt]+quoted), rest
	}
	return words, nil
}

// parse returns the value of each parameter that is given. An argument may also be given by its name.
func (c *command) parse(words []string) (map[string]string, error) {
	values := map[string]string{}
	isGiven := func(p parameter) bool { _, given := values[p.name]; return given }
	for _, word := range words {
		name, value, hasValue := strings.Cut(word, "=")
		at := slices.IndexFunc(c.parameters, func(p parameter) bool { return p.name == name && (hasValue || p.isOption()) })
		if at < 0 {
			at, value, hasValue = slices.IndexFunc(c.parameters, func(p parameter) bool { return !p.isOption() && !isGiven(p) }), word, true
			if at < 0 || len(word) > 1 && word[0] == '-' {
				return nil, core.IllegalArgumentException.Errorf("Unknown argument '%s' in diagnostic command.", name)
			}
		}
		p := c.parameters[at]
		if p.kind == boolean {
			if value = strings.ToLower(value); !hasValue {
				value = "true"
			}
		}
		if _, err := strconv.Atoi(value); p.kind == integer && err != nil || p.kind == boolean && value != "true" && value != "false" {
			return nil, core.IllegalArgumentException.Errorf("Parsing error in command argument '%s': '%s' is no %s.", p.name, value, p.kind)
		}
		values[p.name] = value
	}
	for _, p := range c.parameters {
		if p.mandatory && !isGiven(p) {
			return nil, core.IllegalArgumentException.Errorf("The argument '%s' is mandatory.", p.name)
		}
	}
	return values, nil
}
