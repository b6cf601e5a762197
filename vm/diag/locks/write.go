package locks

import (
	"bytes"
	_ "embed" // for the page
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/weft-jvm/weft/vm/diag/style"
)

// WriteStatistics prints the totals: HotSpot's lines of -XX:+PrintBiasedLockingStatistics, then weft's own.
func (r *Report) WriteStatistics(w io.Writer) error {
	t, a := r.Totals, r.Totals.Acquisitions
	var text bytes.Buffer
	for _, line := range []struct {
		name  string
		count int64
	}{
		{"total entries", a.Total()},
		{"biased lock entries", a.Biased},
		{"anonymously biased lock entries", a.FirstBiased},
		{"rebiased lock entries", a.Rebiased},
		{"revoked lock entries", t.Revocations},
		{"handshakes entries", t.Handshakes},
		{"fast path lock entries", a.Lightweight},
		{"slow path lock entries", a.Inflated},
		{"bulk rebiases", t.BulkRebiases},
		{"bulk revocations", t.BulkRevocations},
		{"inflations", t.Inflations},
		{"deflations", r.Deflations},
		{"spins won", t.Spins.Won},
		{"spins lost", t.Spins.Lost},
		{"spin pauses", t.Spins.Pauses},
		{"times blocked", t.Blocked.Count},
	} {
		fmt.Fprintf(&text, "# %s: %d\n", line.name, line.count)
	}
	_, err := text.WriteTo(w)
	return err
}

// WriteJSON writes the report as one line.
func (r *Report) WriteJSON(w io.Writer) error { return json.NewEncoder(w).Encode(r) }

// The page draws itself from the report's JSON, and only ever puts that into text nodes. The encoder
// escapes every "<", so no name can end the script element that holds it.
var (
	//go:embed page/page.html
	pageMarkup string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// WriteHTML writes a page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	var data strings.Builder
	if err := r.WriteJSON(&data); err != nil {
		return err
	}
	_, err := strings.NewReplacer("/*STYLE*/", style.Base+pageStyle, "/*SCRIPT*/", pageScript, "/*REPORT*/", data.String()).WriteString(w, pageMarkup)
	return err
}
