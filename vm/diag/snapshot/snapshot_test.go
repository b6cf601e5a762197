package snapshot

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
)

func TestOneLineEscapesOnlyWhatIsUnsafe(t *testing.T) {
	assert.Equal(t, `naïve "C:\dir" 線`, OneLine(`naïve "C:\dir" 線`))
	assert.Equal(t, `a\u000d\u000ab\u001b[2J\u0085\u2028`, OneLine("a\r\nb\x1b[2J\u0085\u2028"))
	assert.Equal(t, `😀\u0000`, SymbolText("\xed\xa0\xbd\xed\xb8\x80\xc0\x80"))
	rapid.Check(t, func(t *rapid.T) {
		require.NotRegexp(t, `[\x00-\x1f\x7f-\x9f\x{2028}\x{2029}]`, OneLine(rapid.String().Draw(t, "text")))
	})
}

func TestOpenEntriesFollowHandlers(t *testing.T) {
	code := []byte{
		0: byte(bc.Monitorenter), 1: byte(bc.Monitorexit),
		2: byte(bc.Monitorenter), 3: byte(bc.Monitorenter), 4: byte(bc.Athrow),
		5: byte(bc.Monitorexit), 6: byte(bc.Athrow), // the inner lock's handler
		7: byte(bc.Monitorexit), 8: byte(bc.Return), // the outer one's
	}
	handlers := []core.Handler{{Start: 4, End: 6, Target: 5}, {Start: 3, End: 8, Target: 7}}
	for bci, want := range [][]int{{}, {0}, {}, {2}, {2, 3}, {2, 3}, {2}, {2}, {}} {
		assert.Equal(t, want, append([]int{}, openEntries(code, handlers, bci)...), "at %d", bci)
	}
}
