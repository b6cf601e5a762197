package flags

import "strings"

// option is a row of the table that does not start with -XX:.
type option struct {
	names  string // the spellings, with spaces between; the first is the canonical one
	syntax syntax
	value  string // what to call the value
	help   string
	// launcher marks an option that says what to run, and so is not among the VM's input arguments.
	launcher bool
	set      func(p *parser, value string) error
}

// syntax is how an option takes its value.
type syntax uint8

const (
	bare     syntax = iota // -Xint
	joined                 // -Xmx64m
	scoped                 // -ea or -ea:scope
	separate               // --module-path dir or, for a name with two dashes, --module-path=dir
)

func (o *option) match(word string) (name, value string, matched bool) {
	for name := range strings.SplitSeq(o.names, " ") {
		rest, found := strings.CutPrefix(word, name)
		switch {
		case !found:
		case rest == "" || o.syntax == joined:
			return name, rest, true
		case o.syntax == scoped && rest[0] == ':', o.syntax == separate && rest[0] == '=' && name[1] == '-':
			return name, rest[1:], true
		}
	}
	return "", "", false
}

// usage spells the option in each of its forms.
func (o *option) usage() []string {
	forms := strings.Fields(o.names)
	for i, name := range forms {
		forms[i] = [...]string{
			bare: name, joined: name + "<" + o.value + ">", scoped: name + "[:<" + o.value + ">]",
			separate: name + " <" + o.value + ">",
		}[o.syntax]
	}
	return forms
}

// set assigns a field. It returns no error, so that a row's function fits on one line.
func set[T any](field *T, value T) error {
	*field = value
	return nil
}
