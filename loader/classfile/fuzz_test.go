package classfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
)

func FuzzClassFile(fuzz *testing.F) {
	for _, name := range samples {
		fuzz.Add(fromJDK(fuzz, name))
	}
	fuzz.Fuzz(func(t *testing.T, data []byte) {
		var checked, trusted File
		if err := checked.Parse(data, Options{}); err != nil {
			require.IsType(t, &core.Exception{}, err)
			return
		}
		require.NoError(t, trusted.Parse(data, Options{Trusted: true}))
		require.Equal(t, checked.Methods, trusted.Methods)
	})
}

// FuzzDescriptor checks that core, which trusts descriptors, takes each valid one apart as it was put together.
func FuzzDescriptor(fuzz *testing.F) {
	for _, seed := range []string{"()V", "(IJ[[Lp/C;)[D", "(La)b;)La(;", "[Z", "p/C"} {
		fuzz.Add(seed)
	}
	fuzz.Fuzz(func(t *testing.T, text string) {
		if ValidFieldDescriptor(text) {
			require.NotEmpty(t, core.SourceName(text))
		}
		if ValidClassName(text) {
			require.True(t, ValidFieldDescriptor(text) || ValidFieldDescriptor("L"+text+";"))
		}
		slots, valid := ParameterSlots(text)
		if !valid {
			return
		}
		var parameters strings.Builder
		for parameter := range core.Parameters(text) {
			require.True(t, ValidFieldDescriptor(parameter))
			parameters.WriteString(parameter)
		}
		require.Equal(t, text, "("+parameters.String()+")"+core.ResultOf(text))
		require.Len(t, core.AppendArgKinds(nil, text), slots)
	})
}
