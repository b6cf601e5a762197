package linear

import (
	_ "embed" // for the template
	"fmt"
	"strings"
	"text/template"
	"unicode/utf16"

	"github.com/weft-jvm/weft/core"
)

//go:embed Reproducer.java.tmpl
var reproducerSource string

// javaTest returns a program that makes the calls of a history, and fails if they give the same results.
// With timed set, the results are wrong only if the calls also come in the same order.
func javaTest(class string, h history, timed bool) string {
	var data struct {
		Class, Wrong, Order string
		Calls               int
		Before, After       []string
		Threads             [][]string
	}
	data.Class = strings.ReplaceAll(class, "$", ".")
	numbers := map[*record]int{}
	var wrong []string
	statements := make([][]string, len(h))
	for i, part := range h {
		for _, call := range part {
			numbers[call], wrong = len(wrong), append(wrong, javaString(call.result))
			statements[i] = append(statements[i], fmt.Sprintf("call(%d, () -> %s);", numbers[call], javaCall(call)))
		}
	}
	if timed {
		for _, pair := range h.precedences() {
			data.Order += fmt.Sprintf(" && ended[%d] <= began[%d]", numbers[pair[0]], numbers[pair[1]])
		}
	}
	last := len(h) - 1
	data.Before, data.Threads, data.After = statements[0], statements[1:last], statements[last]
	data.Calls, data.Wrong = len(wrong), strings.Join(wrong, ", ")
	var text strings.Builder
	if err := template.Must(template.New("").Parse(reproducerSource)).Execute(&text, data); err != nil {
		panic(err)
	}
	return text.String()
}

// javaCall casts each argument whose literal might choose another overload.
func javaCall(call *record) string {
	args := make([]string, len(call.args))
	for i, n := range call.args {
		parameter := call.method.Parameters[i]
		t := valueTypes[parameter]
		args[i] = t.show(n)
		if t.kind != core.Int && t.kind != core.Boolean && t.kind != core.Char && t.kind != core.Reference {
			args[i] = fmt.Sprintf("(%v) %s", t.kind, args[i])
		}
		if t.isBoxed || parameter == "CharSequence" {
			args[i] = fmt.Sprintf("(%s) %s", map[bool]string{true: "Integer", false: parameter}[t == valueTypes["Object"]], args[i])
		}
	}
	text := "subject." + call.method.Name + "(" + strings.Join(args, ", ") + ")"
	if call.method.isVoid {
		return "{ " + text + "; return void.class; }"
	}
	return text
}

func javaString(text string) string {
	var literal strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit == '"' || unit == '\\':
			literal.WriteString(`\` + string(rune(unit)))
		case unit < ' ':
			fmt.Fprintf(&literal, `\%03o`, unit)
		case unit > '~':
			fmt.Fprintf(&literal, `\u%04x`, unit)
		default:
			literal.WriteByte(byte(unit))
		}
	}
	return `"` + literal.String() + `"`
}
