package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/internal/javatest"
)

var compileCollectors = sync.OnceValue(func() error {
	return javatest.Compile(filepath.Join(scratch, "collectors"), "testdata/collectors/*.java")
})

func collecting(t *testing.T, options, program string, more ...string) result {
	require.NoError(t, compileCollectors())
	return finish(t, weft(t, append(append(strings.Fields(options), more...), "-cp", filepath.Join(scratch, "collectors"), program)...))
}

func TestEveryKindOfStoreKeepsTheSnapshot(t *testing.T) {
	t.Parallel()
	for _, options := range []string{"-XX:+UseG1GC -Xbatch", "-XX:+UseConcMarkSweepGC -Xint"} {
		assert.Equal(t, result{stdout: "7996000\n"}, collecting(t, options+" -XX:+ExplicitGCInvokesConcurrent -XX:+VerifyHeap", "Shuffle"), options)
	}
}

func TestMemoryBeansUnderEachCollector(t *testing.T) {
	t.Parallel()
	for collector, names := range map[string]string{
		"Serial":        "Copy, MarkSweepCompact[Eden Space, Survivor Space, Tenured Gen]",
		"Parallel":      "PS Scavenge, PS MarkSweep[PS Eden Space, PS Survivor Space, PS Old Gen]",
		"ConcMarkSweep": "ParNew, ConcurrentMarkSweep[Par Eden Space, Par Survivor Space, CMS Old Gen]",
		"G1":            "G1 Young Generation, G1 Old Generation[G1 Eden Space, G1 Survivor Space, G1 Old Gen]",
	} {
		r := collecting(t, "-Xmx256m -Xms256m -XX:+Use"+collector+"GC", "Beans")
		beans, log, _ := strings.Cut(r.stdout, "true\n")
		assert.Equal(t, names+` null
java.management.memory.threshold.exceeded
java.management.memory.collection.threshold.exceeded
end of major GC System.gc() 1
1 2 `, beans, r.stderr)
		assert.Regexp(t, `^\[[\d.]+s\]\[info\]\[gc\] GC\(1\) Pause Full \(System.gc\(\)\)`, log)
	}
}

func TestFixedGenerationsFillAsOnHotSpot(t *testing.T) {
	t.Parallel()
	const sizes = "-XX:+UseSerialGC -Xms20m -Xmx20m -Xmn10m -XX:SurvivorRatio=8 -XX:+PrintGCDetails"
	path := filepath.Join(t.TempDir(), "gc é.log")
	assert.Equal(t, result{}, collecting(t, sizes, "Eden", "-Xloggc:"+path))
	log, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)GC\(0\) Tenured: 0K\(10240K\)->6\d{3}K\(10240K\).*def new generation   total 9216K.*eden space 8192K,  5\d% used`, string(log))

	pretenured := collecting(t, sizes+" -XX:PretenureSizeThreshold=3m", "Eden").stdout
	assert.NotContains(t, pretenured, "Pause")
	assert.Contains(t, pretenured, "tenured generation   total 10240K, used 4096K")
}
