package flags

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// flag is a row of the table.
type flag struct {
	names  string // the spellings, with spaces between; the first is the canonical one
	syntax syntax
	value  string // what to call the value
	help   string
	// launcher marks an option that says what to run, and so is not among the VM's input arguments.
	launcher bool
	set      func(p *parser, value string) error
}

// syntax is how a flag takes its value.
type syntax uint8

const (
	bare     syntax = iota // -Xint
	joined                 // -Xmx64m
	scoped                 // -ea or -ea:scope
	separate               // --module-path dir or, for a name with two dashes, --module-path=dir
	toggle                 // -XX:+Name or -XX:-Name, giving "+" or "-"
)

func (f *flag) match(word string) (name, value string, matched bool) {
	if f.syntax == toggle {
		rest, isToggle := strings.CutPrefix(word, "-XX:")
		if isToggle && rest != "" && rest[1:] == f.names && (rest[0] == '+' || rest[0] == '-') {
			return word, rest[:1], true
		}
		return "", "", false
	}
	for name := range strings.SplitSeq(f.names, " ") {
		rest, found := strings.CutPrefix(word, name)
		switch {
		case !found:
		case rest == "" || f.syntax == joined:
			return name, rest, true
		case f.syntax == scoped && rest[0] == ':', f.syntax == separate && rest[0] == '=' && name[1] == '-':
			return name, rest[1:], true
		}
	}
	return "", "", false
}

// usage spells the flag in each of its forms.
func (f *flag) usage() string {
	forms := strings.Fields(f.names)
	for i, name := range forms {
		forms[i] = [...]string{
			bare: name, joined: name + "<" + f.value + ">", scoped: name + "[:<" + f.value + ">]",
			separate: name + " <" + f.value + ">", toggle: "-XX:[+|-]" + name,
		}[f.syntax]
	}
	return strings.Join(forms, ", ")
}

// Usage is the text of --help.
func Usage() string {
	var text strings.Builder
	text.WriteString(`Usage: weft [options] <main class> [args...]
       weft [options] -jar <jar file> [args...]
       weft [options] -m <module>[/<main class>] [args...]
       weft [options] <source file> [args...]

weft runs Java programs on the class library of the JDK that JAVA_HOME names, or else that of the
java on PATH. An argument @<file> before the program stands for the options in that file.

`)
	for i := range table {
		fmt.Fprintf(&text, "  %s\n        %s\n", table[i].usage(), table[i].help)
	}
	return text.String()
}

func setSize(field *int, text string, least, most int) (err error) {
	if *field, err = parseSize(text); err == nil && (*field < least || *field > most) {
		return fmt.Errorf("expected a size from %s to %s", spellSize(least), spellSize(most))
	}
	return err
}

func spellSize(n int) string {
	unit := 0
	for ; n != 0 && n%1024 == 0; n /= 1024 {
		unit++
	}
	return strconv.Itoa(n) + [...]string{"", "k", "m", "g", "t"}[unit]
}

func setCount(field *int, text string) (err error) {
	if *field, err = strconv.Atoi(text); err != nil || *field < 1 || *field > math.MaxInt32 {
		return fmt.Errorf("expected a number from 1 to %d", math.MaxInt32)
	}
	return nil
}

// set assigns a field. It returns no error, so that a row's function fits on one line.
func set[T any](field *T, value T) error {
	*field = value
	return nil
}
