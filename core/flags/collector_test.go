package flags

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneCollectorIsChosen(t *testing.T) {
	for line, want := range map[string]Collector{
		"": "",
		"-XX:+UseParallelOldGC -XX:+UseParallelGC":   UseParallel,
		"-XX:+UseParNewGC":                           UseCMS,
		"-XX:+UseG1GC -XX:-UseG1GC -XX:+UseSerialGC": UseSerial,
		"-XX:MaxGCPauseMillis=20":                    UseG1,
		"-XX:MaxGCPauseMillis=20 -XX:-UseG1GC":       "",
		"-XX:-UseParallelGC":                         UseSerial,
		"--stress -XX:MaxGCPauseMillis=20":           UseSerial,
	} {
		o, err := parseWords(line)
		require.NoError(t, err, line)
		assert.Equal(t, want, o.GC.Collector, line)
		assert.Empty(t, o.Notes, line)
	}
}

func TestCollectorFlagsThatContradictAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"-XX:+UseG1GC -XX:+UseSerialGC":       "Multiple garbage collectors selected: UseSerialGC and UseG1GC",
		"-XX:+UseParNewGC -XX:+UseParallelGC": "UseParallelGC and UseConcMarkSweepGC",
		"--stress -XX:+UseG1GC":               "repeats exactly only under the serial collector",
		"-XX:MaxTenuringThreshold=17":         "from 0 to 16",
	} {
		_, err := parseWords(line)
		assert.ErrorContains(t, err, want)
	}
	o, err := parseWords("-XX:+UseG1GC -XX:CMSInitiatingOccupancyFraction=0")
	require.NoError(t, err)
	assert.Equal(t, []string{"weft: warning: Ignoring option CMSInitiatingOccupancyFraction; it has no meaning under UseG1GC"}, o.Notes)
}

func parseWords(options string) (*Options, error) {
	return Parse(strings.Fields(options+" Main"), environment())
}
