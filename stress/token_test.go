package stress

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/jmm/weak"
	"github.com/weft-jvm/weft/stress/schedule"
)

func drawToken(t *rapid.T) *Token {
	token := &Token{
		Subject: rapid.String().Draw(t, "subject"), Model: rapid.SampledFrom([]weak.Model{weak.JMM, weak.TSO, weak.SC}).Draw(t, "model"),
		Loose: rapid.Bool().Draw(t, "loose"), Budget: rapid.IntRange(0, 1<<30).Draw(t, "budget"), classes: rapid.Uint32().Draw(t, "classes"),
	}
	for _, d := range rapid.SliceOf(rapid.Make[schedule.Departure]()).Draw(t, "departures") {
		d.Kind %= schedule.KindCount
		token.Departures = append(token.Departures, d)
	}
	return token
}

func TestTokenSurvivesItsTextAndShowsAnyDamage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		token := drawToken(t)
		text := token.String()
		parsed, err := ParseToken(text + "\r\n")
		require.NoError(t, err)
		assert.Equal(t, token, parsed)

		at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
		_, err = ParseToken(text[:at])
		assert.Error(t, err)
		if other := rapid.SampledFrom([]byte("Az9_-")).Draw(t, "other"); other != text[at] {
			_, err = ParseToken(text[:at] + string(other) + text[at+1:])
			assert.Error(t, err)
		}
	})
}

func TestAnyFieldsParseOrAreRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		token, err := parseFields(rapid.SliceOf(rapid.Byte()).Draw(t, "fields"))
		assert.NotEqual(t, token == nil, err == nil)
	})
}

func TestTokenOfAnotherVersionOrJDKIsRefused(t *testing.T) {
	_, err := ParseToken("w99.AAAA")
	assert.ErrorContains(t, err, "format version 99")
	_, err = ParseToken("hello")
	assert.ErrorContains(t, err, "not a replay token")

	c := Config{Target: Main(nil)}
	c.VM.Options = new(flags.Options)
	_, err = Replay(t.Context(), c, &Token{jdk: 1})
	assert.ErrorContains(t, err, "another version of the JDK")
}
