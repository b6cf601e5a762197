package perfdata

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// decode reads counters as the JDK's tools do.
func decode(t require.TestingT, data []byte) map[string]string {
	word := func(at int) int { return int(binary.LittleEndian.Uint32(data[at:])) }
	text := func(at int) string { before, _, _ := strings.Cut(string(data[at:]), "\x00"); return before }
	require.Equal(t, []byte{0xca, 0xfe, 0xc0, 0xc0, 1, 2, 0, 1}, data[:8])
	counters, at := map[string]string{}, word(24)
	for range word(28) {
		name, value := text(at+word(at+4)), at+word(at+16)
		require.Zero(t, value%8)
		if counters[name] = text(value); data[at+12] == 'J' {
			counters[name] = strconv.FormatInt(int64(binary.LittleEndian.Uint64(data[value:])), 10)
		}
		at += word(at)
	}
	require.Equal(t, word(8), at)
	return counters
}

func TestSamplesReadBackAndKeepTheirLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfDistinct(rapid.StringMatching(`[a-z.]{1,20}`), rapid.ID).Draw(t, "names")
		var sheet Sheet
		var sizes [2]int
		for sample := range sizes {
			sheet.Reset()
			want := map[string]string{}
			for i, name := range names {
				switch i % 3 {
				case 0:
					n := rapid.Int64().Draw(t, "number")
					sheet.Number(name, Events, Variable, n)
					want[name] = strconv.FormatInt(n, 10)
				case 1:
					sheet.Text(name, name+" é")
					want[name] = name + " é"
				case 2:
					value := rapid.StringMatching(`[aé世]{0,12}`).Draw(t, "text")
					sheet.VariableText(name, 10, value)
					for len(value) > 10 || !utf8.ValidString(value) {
						value = value[:len(value)-1]
					}
					want[name] = value
				}
			}
			assert.Equal(t, want, decode(t, sheet.data))
			sizes[sample] = len(sheet.data)
		}
		assert.Equal(t, sizes[0], sizes[1])
	})
}

func create(t *testing.T, shared string, pid int) *File {
	f, err := Create(shared, "ada", pid)
	require.NoError(t, err)
	return f
}

func TestFileIsPrivateAndGoneAfterClose(t *testing.T) {
	shared := t.TempDir()
	f, path := create(t, shared, 7), filepath.Join(shared, "hsperfdata_ada", "7")
	var sheet Sheet
	for _, n := range []int64{1, 2} {
		sheet.Reset()
		sheet.Number("n", Plain, Variable, n)
		require.NoError(t, f.Write(&sheet))
	}
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"n": "2"}, decode(t, data))
	assert.Zero(t, len(data)%os.Getpagesize())
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	_, err = Create(shared, "ada", 7)
	assert.ErrorIs(t, err, ErrTaken, "a process in another namespace may have the same id")
	require.NoError(t, f.Close())
	assert.NoFileExists(t, path)
}

func TestUnsafePlacesAreRefused(t *testing.T) {
	victim := t.TempDir()
	for name, prepare := range map[string]func(folder string) error{
		"linked folder":   func(folder string) error { return os.Symlink(victim, folder) },
		"writable folder": func(folder string) error { _ = os.Mkdir(folder, 0o700); return os.Chmod(folder, 0o777) },
		"linked file": func(folder string) error {
			_ = os.Mkdir(folder, 0o700)
			return os.Symlink(filepath.Join(victim, "file"), filepath.Join(folder, "7"))
		},
	} {
		shared := t.TempDir()
		require.NoError(t, prepare(filepath.Join(shared, "hsperfdata_ada")))
		_, err := Create(shared, "ada", 7)
		assert.ErrorIs(t, err, ErrTaken, name)
	}
	written, err := os.ReadDir(victim)
	require.NoError(t, err)
	assert.Empty(t, written)
}

func TestOnlyUnlockedFilesOfDeadProcessesAreStale(t *testing.T) {
	const dead, elsewhere, reused = math.MaxInt32, math.MaxInt32 - 1, math.MaxInt32 - 2 // above any real id
	shared := t.TempDir()
	other, folder := create(t, shared, elsewhere), filepath.Join(shared, "hsperfdata_ada")
	for _, name := range []string{strconv.Itoa(dead), strconv.Itoa(reused), strconv.Itoa(os.Getpid()), "notes"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte("old"), 0o600))
	}
	f := create(t, shared, reused)
	assert.Equal(t, []int{dead}, f.RemoveStale())
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, left, 4)
	assert.NoError(t, f.Close())
	assert.NoError(t, other.Close())
}
