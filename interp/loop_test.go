package interp

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLoopInlinesItsAccessors(t *testing.T) {
	output, err := exec.Command("go", "build", "-gcflags=-m=2 -S", ".").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Empty(t, regexp.MustCompile(`.*interpret.* considered 'big'.*`).FindString(string(output)))

	listing := regexp.MustCompile(`(?m)^\S+\(\*Machine\)\.interpret STEXT.*\n(\t.*\n)+`).Find(output)
	calls := regexp.MustCompile(`\tCALL\t(\S+)`).FindAllSubmatch(listing, -1)
	require.NotEmpty(t, calls, "the compiler's listing has changed its form")
	for _, call := range calls {
		assert.NotRegexp(t, `registers\.|core\.At|core\.Memory\.(Object|Length)|\(\*Insn\)\.|\)\.(field|element|outOfBounds|bodyAt)\(`, string(call[1]))
	}
}
