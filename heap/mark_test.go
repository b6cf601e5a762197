package heap

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
)

func TestMarkFieldsDoNotOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		owner := core.ThreadID(rapid.Uint64Range(0, MaxBiasOwner).Draw(t, "owner"))
		epoch, age := rapid.Uint16().Draw(t, "epoch"), rapid.Uint8Max(MaxAge).Draw(t, "age")
		n := rapid.Uint32().Draw(t, "number")

		biased := BiasedMark(owner, epoch).WithAge(age)
		require.Equal(t, []any{Biased, owner, epoch, age}, []any{biased.State(), biased.Owner(), biased.Epoch(), biased.Age()})
		hashed := biased.WithHash(int32(n))
		require.Equal(t, []any{Unlocked, int32(n), age}, []any{hashed.State(), hashed.Hash(), hashed.Age()})
		require.Equal(t, []any{Light, owner}, []any{LightMark(owner).State(), LightMark(owner).Owner()})
		require.Equal(t, []any{Inflated, n}, []any{InflatedMark(n).State(), InflatedMark(n).Monitor()})
		forwarded := forwardedMark(core.Ref(n))
		require.Equal(t, []any{Forwarded, core.Ref(n)}, []any{forwarded.State(), forwarded.forwardee()})
	})
}
