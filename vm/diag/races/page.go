package races

import (
	_ "embed" // for the template
	"encoding/json"
	"html/template"
	"io"

	"github.com/weft-jvm/weft/vm/diag/style"
)

//go:embed page.html
var markup string

// WritePage writes the report as one HTML file, which has no script.
func (r Report) WritePage(w io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{"base": func() template.CSS { return template.CSS(style.Base) }}).Parse(markup)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}

// WriteJSON writes the report for programs.
func (r Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
