package vm

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
)

func TestOptionsOfUnloading(t *testing.T) {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/Renamed.java"))
	run := func(output string, options ...string) {
		embed(t, nil, append(options, "-XX:MaxMetaspaceSize=12m", "-cp", classes, "Renamed")...).expect(t, 0, output)
	}
	run("^Metaspace\ndone\n$")
	run("^Metaspace\nMetaspace\n$", "-Xnoclassgc")
	run(`\n\[class,unload\] unloading class Renamed\$Plugin10000\n`, "-XX:MetaspaceSize=1m", "-verbose:class")
}
