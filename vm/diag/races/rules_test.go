package races

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestOnlyTheStarIsSpecialInAPattern(t *testing.T) {
	var r Rules
	require.NoError(t, r.Parse("\uFEFFrace:int[]\r\n  race: com.example.*.size # why\n\ntrust:org.*\n"))
	for name, want := range map[string]bool{
		"int[]": true, "int[][]": false, "com.example.a.B$C.size": true, "com.example.B.sizes": false, "org.A.b": false,
	} {
		assert.Equal(t, want, r.suppresses(name), name)
	}
	assert.True(t, r.trusts("org.A$$Lambda$1/0x0001"))
	assert.False(t, r.trusts("organ.A"))
}

func TestEveryNameMatchesItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-cé$.?\[\]\\^-]{1,12}`).Draw(t, "name")
		var r Rules
		require.NoError(t, r.Parse("race:"+name))
		assert.True(t, r.suppresses(name))
		assert.False(t, r.suppresses(name+"x"))
	})
}

func TestMalformedLineIsNamed(t *testing.T) {
	for _, line := range []string{"race", "race:", "races:a", "a.b"} {
		assert.ErrorContains(t, new(Rules).Parse("\n"+line), "line 2: expected race:PATTERN or trust:PATTERN")
	}
}
