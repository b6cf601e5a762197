package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTheTablesOfThePageAreReplaced(t *testing.T) {
	docs := t.TempDir()
	page := filepath.Join(docs, "performance.md")
	require.NoError(t, os.WriteFile(page, []byte("above\n<!-- bench/compare writes from here -->\nstale\n<!-- to here -->\nbelow\n"), 0o644))
	r := report{Releases: []int{17, 25}, Groups: []group{{"virtual", []row{
		{"Ring", []*figures{nil, {First: 2, Later: 1, HotSpot: 4, Memory: 2}}},
		{"Spawn", []*figures{nil, {First: 2, Later: 1, HotSpot: 1, Memory: 2}}},
	}}}}
	require.NoError(t, r.write(docs))

	written, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^above\n.*\nbelow\n$`, string(written))
	assert.NotContains(t, string(written), "stale")
	assert.Contains(t, string(written), "| virtual | 25 | 1.00 | **0.50** | 1.00, Spawn | 2.00 |\n")
	assert.Contains(t, string(written), "| virtual/Ring | | | | | 2.000 | 1.000 | 4.000 | **0.25** |\n")
	chart, err := os.ReadFile(filepath.Join(docs, "performance.svg"))
	require.NoError(t, err)
	assert.NoError(t, xml.Unmarshal(chart, new(struct{})))
	assert.Contains(t, string(chart), `<rect width="200"`)
}

func TestDirectivesAreRead(t *testing.T) {
	source := filepath.Join(t.TempDir(), "Ring.java")
	require.NoError(t, os.WriteFile(source, []byte("// flags: -Xmx1g -ea\n// jdk: 21\n// rounds: 10\nclass Ring {}\n"), 0o644))
	programs, err := programsIn(filepath.Dir(source))
	require.NoError(t, err)
	assert.Equal(t, []program{{name: "Ring", sources: []string{source}, args: []string{"-Xmx1g", "-ea", "Ring"}, leastJDK: 21, rounds: 10}}, programs)
}

func TestInputsMayLieInAnotherFolder(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "app.json"), []byte(`{"inputs": ["../other/src"]}`), 0o644))
	p, err := readApplication(folder)
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(filepath.Dir(folder), "other", "src")}, p.inputs)
}
