package flags

import (
	"fmt"
	"strconv"
	"strings"
)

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
	for _, s := range table {
		fmt.Fprintf(&text, "\n%s:\n", s.title)
		for _, o := range s.options {
			fmt.Fprintf(&text, "  %s\n        %s\n", strings.Join(o.usage(), ", "), o.help)
		}
		for _, f := range s.flags {
			fmt.Fprintf(&text, "  %s\n        %s\n", f.usage(), f.explanation())
		}
	}
	return text.String()
}

func (f *flag) explanation() string {
	if standard := f.standard(); standard != "" {
		return f.help + "; by default " + standard
	}
	return f.help
}

// standard spells the default, unless that is nothing, off or a choice of the VM's.
func (f *flag) standard() string {
	switch value := f.value.get(new(Options)); {
	case value == "true":
		return "on"
	case value == "false" || value == "0":
		return ""
	case f.value.kind() == Fraction:
		percent, _ := strconv.ParseFloat(value, 64)
		return fmt.Sprint(percent)
	default:
		return value
	}
}

// Listing is the text of PrintFlagsFinal or, for the zero Options, of PrintFlagsInitial.
func (o *Options) Listing() string {
	var text strings.Builder
	text.WriteString("[Global flags]\n")
	for _, s := range o.Settings() {
		category := "{product}"
		if s.Manageable {
			category = "{manageable}"
		}
		fmt.Fprintf(&text, "%9v %-40s = %-30s %20s {%v}\n", s.Type, s.Name, s.Value, category, s.Origin)
	}
	return text.String()
}

// Summary is the text of PrintCommandLineFlags: the flags that anybody has set, on one line.
func (o *Options) Summary() string {
	var text strings.Builder
	for _, s := range o.Settings() {
		if s.Origin != Default {
			fmt.Fprint(&text, s, " ")
		}
	}
	return text.String() + "\n"
}
