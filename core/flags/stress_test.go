package flags

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parseCheck(options string) (*Options, error) {
	return Parse(append(strings.Fields(options), "Main"), func(string) (string, bool) { return "", false })
}

func TestCheckerOptions(t *testing.T) {
	o, err := parseCheck("--stress --runs=7 --time=1.5s --seed=0 --memory=tso --timing=loose --shard=2/4 --trace=full --report=r.json")
	require.NoError(t, err)
	o.Check.given = nil
	assert.Equal(t, Check{
		Stress: true, Runs: 7, Time: 1500 * time.Millisecond, HasSeed: true, Memory: "tso", LooseTiming: true, Shard: 2, Shards: 4,
		FullTrace: true, Report: "r.json",
	}, o.Check)
}

func TestCheckerEnablesAssertionsUnlessToldOtherwise(t *testing.T) {
	for options, enabled := range map[string]bool{"": false, "--stress": true, "--replay=t": true, "-da --stress": false, "--stress -da:Main": false} {
		o, err := parseCheck(options)
		require.NoError(t, err)
		assert.Equal(t, enabled, o.Assertions.Enabled("Main", false), options)
	}
}

func TestCheckerOptionsThatMakeNoSenseAreRefused(t *testing.T) {
	for options, reason := range map[string]string{
		"--runs=5": "needs --stress", "--stress --changed": "needs --replay", "--stress --time=5": "with its unit",
		"--stress --memory=arm": "jmm or tso or sc", "--stress --shard=5/4": "i/n", "--stress --seed=-1": "not negative", "--replay=": "a token",
	} {
		_, err := parseCheck(options)
		assert.ErrorContains(t, err, reason, options)
	}
}
