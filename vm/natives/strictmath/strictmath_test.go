package strictmath

import (
	"flag"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var reference = flag.String("reference", "testdata/reference.txt", "the output of testdata/Reference.java")

func TestMatchesReference(t *testing.T) {
	table, err := os.ReadFile(*reference)
	require.NoError(t, err)
	require.NotEmpty(t, table)
	for line := range strings.Lines(string(table)) {
		words := strings.Fields(line)
		var values []float64
		for _, word := range words[1:] {
			bits, err := strconv.ParseUint(word, 16, 64)
			require.NoError(t, err)
			values = append(values, math.Float64frombits(bits))
		}
		var got float64
		if len(values) == 2 {
			got = unary[words[0]](values[0])
		} else {
			got = binary[words[0]](values[0], values[1])
		}
		want := values[len(values)-1]
		if math.Float64bits(got) != math.Float64bits(want) {
			assert.True(t, math.IsNaN(got) && math.IsNaN(want), "%s%v gave %v", words[0], values, got)
		}
	}
}
