//go:build amd64

package foreign

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
)

func call(function core.Addr, words []uint64, isFloat func(uint64) bool) *Call {
	c := new(Call)
	defer Unshare(Share(c))
	var signature Signature
	var places []Place
	for _, word := range words {
		places = append(places, signature.Add(isFloat(word)))
	}
	c.Begin(function, signature.StackWords)
	for i, word := range words {
		c.Set(places[i], word)
	}
	c.Invoke()
	return c
}

func TestArgumentsArriveAsTheyWerePassed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.Uint64(), 0, 40).Draw(t, "words")
		isFloat := func(word uint64) bool { return word&1 == 0 }
		got := []uint64{}
		function, err := NewCallback(func(f *Frame) {
			assert.Zero(t, f.Stack%16, "the stack's alignment")
			list := f.After(0)
			for _, word := range words {
				if isFloat(word) {
					got = append(got, list.Double())
				} else {
					got = append(got, list.Int())
				}
			}
			f.Result = Result{[2]uint64{1, 2}, [2]uint64{3, 4}}
		})
		require.NoError(t, err)
		defer FreeCallback(function)

		c := call(function, words, isFloat)
		assert.Equal(t, append([]uint64{}, words...), got)
		assert.Equal(t, Result{[2]uint64{1, 2}, [2]uint64{3, 4}}, c.Result)
	})
}

// The callback's frame, as a va_list, is read by C's own code.
func TestVaListIsThatOfC(t *testing.T) {
	text, list := new([100]byte), new(VaList)
	format := []byte("%d %g %d %d %d %d %d %d\x00")
	function, err := NewCallback(func(f *Frame) {
		*list = f.After(1)
		libc("vsprintf").call(Share(text), Share(&format[0]), Share(list))
	})
	require.NoError(t, err)
	call(function, []uint64{0, 1, 2, 3, 4, 5, 6, 7, math.Float64bits(2.5)}, func(word uint64) bool { return word > 7 })
	assert.Equal(t, "1 2.5 2 3 4 5 6 7", unix.ByteSliceToString(text[:]))
}

func TestStandInExportsItsFunctions(t *testing.T) {
	functions := map[string]core.Addr{"first": 0x1000, "second": 0x2000, "third": 0x3000}
	require.NoError(t, StandIn{Name: "libstandin.so", Version: "ONE", Functions: functions}.Load())
	l, err := Open("libstandin.so")
	require.NoError(t, err)
	for name, address := range functions {
		assert.Equal(t, address, l.Find(name))
	}
	assert.Zero(t, l.Find("fourth"))
}
