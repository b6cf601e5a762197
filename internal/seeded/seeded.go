// Package seeded runs property tests that try the same cases every time, unless rapid's flags ask for others.
package seeded

import (
	"flag"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Check is [rapid.Check] with a fixed seed and a number of checks, a tenth as many under the race detector.
// -rapid.seed and -rapid.checks override them. It must not run in parallel with another property test.
func Check(t *testing.T, checks int, property func(*rapid.T)) {
	t.Helper()
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		checks = max(checks/10, 1)
	}
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks)}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		setting := flag.Lookup(name).Value
		former := setting.String()
		require.NoError(t, setting.Set(value))
		defer func() { require.NoError(t, setting.Set(former)) }()
	}
	rapid.Check(t, property)
}
