package heapreport

import (
	_ "embed" // for the template
	"fmt"
	"html/template"
	"io"
	"strconv"

	"github.com/weft-jvm/weft/vm/diag/style"
)

//go:embed page.html
var markup string

// WriteHTML writes a page that needs no other file, and has no script.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("").Funcs(template.FuncMap{
		"base": func() template.CSS { return template.CSS(style.Base) }, "size": size, "count": count,
	}).Parse(markup)
	if err != nil {
		return err
	}
	return page.Execute(w, r)
}

// Share gives some bytes as a percentage of those that are reachable.
func (r *Report) Share(bytes uint64) string {
	return strconv.FormatFloat(100*float64(bytes)/float64(max(r.Reachable.Bytes, 1)), 'f', 1, 64)
}

func size(bytes uint64) string {
	if bytes < 1<<10 {
		return fmt.Sprintf("%d B", bytes)
	}
	scaled, units := float64(bytes)/(1<<10), "KMGTP"
	for ; scaled >= 1<<10 && len(units) > 1; units = units[1:] {
		scaled /= 1 << 10
	}
	return fmt.Sprintf("%.1f %cB", scaled, units[0])
}

func count(n uint64) string {
	if n < 1000 {
		return strconv.FormatUint(n, 10)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}
