package page_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/browsertest"
	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/page"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/stress/suite"
)

func TestPageInABrowser(t *testing.T) {
	const markup = `</td><b id="planted">"é" & 'x'</b>`
	report := &stress.Report{
		Program: markup, Runs: 401, Outcomes: []stress.Outcome{{Stdout: markup + "\n", Count: 300}, {Stdout: "rare\n", Count: 100}},
		Races: []sim.Race{{Location: markup, First: markup}},
		Failures: []stress.Failure{{
			Kind: sim.Exception, Run: 401, Message: markup, Command: markup, Stdout: markup, Needs: []string{markup},
			Threads: []string{"main", markup},
			Trace: []stress.Step{
				{Number: 1, Thread: 0, Kind: sim.Write, Text: "writes x = 1", Source: markup},
				{Number: 5, Thread: 1, Kind: sim.StaleRead, Text: markup, Missed: 1, Stack: []string{markup}},
			},
		}},
	}
	var text bytes.Buffer
	require.NoError(t, page.Write(&text, suite.Of(report)))
	path := filepath.Join(t.TempDir(), "a report.html")
	require.NoError(t, os.WriteFile(path, text.Bytes(), 0o600))
	tab := browsertest.Open(t, path)
	texts := func(selector string) []string {
		return browsertest.Evaluate[[]string](tab, `[...document.querySelectorAll("`+selector+`")].map(e => e.textContent)`)
	}
	boxes := func(selector string) []struct{ Left, Top, Width float64 } {
		return browsertest.Evaluate[[]struct{ Left, Top, Width float64 }](tab,
			`[...document.querySelectorAll("`+selector+`")].map(e => e.getBoundingClientRect().toJSON())`)
	}

	assert.Empty(t, texts("#planted"))
	assert.Equal(t, []string{markup, markup}, texts(".message, .command"))
	assert.Equal(t, []string{"Step", "Source", "main", markup}, texts(".timeline th"))
	assert.Equal(t, []string{"…3 left out"}, texts(".timeline tr.quiet"))

	steps, lanes := boxes(".step"), boxes("th[scope]")
	require.Len(t, steps, 2)
	for i, step := range steps {
		assert.InDelta(t, lanes[i].Left, step.Left, 10, "a step stands under its thread")
	}
	assert.Less(t, steps[0].Top, steps[1].Top)
	assert.Equal(t, "writes x = 1", browsertest.Evaluate[string](tab,
		`document.querySelector(document.querySelector(".step a").hash + " .missed").textContent`))

	assert.Equal(t, []string{markup, "300", "75%", "", "rare", "100", "25%", ""}, texts(".histogram tbody td"))
	bars := boxes(".bar")
	assert.InDelta(t, 3, bars[0].Width/bars[1].Width, 0.01)
	assert.Empty(t, tab.Faults)
}
