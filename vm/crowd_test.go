package vm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
)

func TestStowedThreadsAreCollectedTracedAndRevoked(t *testing.T) {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/Crowd.java"))
	for _, mode := range []string{"-Xint", "-Xbatch"} {
		embed(t, nil, mode, "-XX:CompileThreshold=100", "-Xmn1m", "-cp", classes, "Crowd").expect(t, 0, "^1200\n$")
	}
}
