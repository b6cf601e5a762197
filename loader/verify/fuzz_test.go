package verify_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/interp/code"
	"github.com/weft-jvm/weft/loader"
)

// classesPerFixture keeps the classes of a long run from filling one VM.
const classesPerFixture = 20000

// FuzzVerifier takes a class file as far as it goes without running it: whatever links is decoded, and its
// lazily parsed attributes are read.
func FuzzVerifier(fuzz *testing.F) {
	f, defined := openFixture(fuzz), 0
	fuzz.Cleanup(func() { f.close(fuzz) })
	for _, m := range methods {
		if m.checked == accepted {
			fuzz.Add(assemble("p/C", 52, m.source))
		}
		if m.inferred == accepted {
			fuzz.Add(assemble("p/C", 49, m.source))
		}
	}
	for _, name := range []string{"java/util/function/Predicate", "java/io/FilterOutputStream", "java/util/StringJoiner"} {
		file, err := f.Image().Read("java.base", name, ".class")
		require.NoError(fuzz, err)
		old := slices.Clone(file)
		old[7] = 49
		fuzz.Add(slices.Clone(file))
		fuzz.Add(old)
	}
	fuzz.Fuzz(func(t *testing.T, file []byte) {
		if defined++; defined%classesPerFixture == 0 {
			f.close(t)
			f = openFixture(t)
		}
		c, err := f.link(file, true)
		if err != nil {
			require.IsType(t, &core.Exception{}, err)
			return
		}
		loader.SourceFile(c)
		loader.RecordComponents(c)
		for i := range c.Methods.All() {
			m := &c.Methods.All()[i]
			if m.Code.Len == 0 {
				continue
			}
			loader.LineAt(m, 0)
			loader.LocalAt(m, 0, 0)
			if _, err := code.Decode(f.arena, m, 0); err != nil {
				require.ErrorContains(t, err, "VerifyError")
			} else {
				requireDefinedRegisters(t, code.FlowOf(f.arena, m), m)
			}
		}
	})
}

// requireDefinedRegisters holds the decoder's own analysis against the verifier's: no path reads a local that
// has not been written.
func requireDefinedRegisters(t *testing.T, flow *code.Flow, m *core.Method) {
	for r := range flow.Live(0).All() {
		require.False(t, uint32(r) >= m.Args.Len && uint16(r) < m.MaxLocals, "local %d of %v", r, m)
	}
}
