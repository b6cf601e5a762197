package vm

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/vm/diag/locks"
)

// The tests of cmd/weft check the figures. This one is where the race detector can see their making.
func TestLockReportLosesNoAcquisitionUnderContention(t *testing.T) {
	path := filepath.Join(t.TempDir(), "locks.json")
	embed(t, nil, "--lock-report="+path, "-XX:ActiveProcessorCount=4", "-Xbatch", "-XX:CompileThreshold=100", "-cp", compileEmbedded(t), "Embedded", "count").expect(t, 0, "^800000\n$")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var report locks.Report
	require.NoError(t, json.Unmarshal(text, &report))
	busiest := slices.MaxFunc(report.Sites, func(a, b locks.Site) int { return int(a.Acquisitions.Total() - b.Acquisitions.Total()) })
	assert.EqualValues(t, 8000, busiest.Acquisitions.Total())
	assert.Equal(t, "Embedded", busiest.Frame.Class)
}
