package cache

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
)

func open(t *testing.T) (*Folder, string) {
	path := filepath.Join(t.TempDir(), "a cache")
	f, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	return f, path
}

// store writes an arena with some text at its anchor and in its code cache, and only its second root kept.
func store(t require.TestingT, f *Folder, key Key, text string) (dropped, kept core.Root) {
	arena, err := core.NewArena(0)
	require.NoError(t, err)
	defer func() { assert.NoError(t, arena.Close()) }()
	core.Anchored[core.Array[byte]](arena, core.LoaderAnchor).Fill(arena, []byte(text))
	copy(core.SliceAt[byte](arena.Addr(core.CodeStart), len(text)), text)
	d := &core.Draft{Arena: arena, CodeUsed: len(text)}
	dropped, kept = arena.NewRoot(1), arena.NewRoot(2)
	d.KeepRoot(kept)
	_, err = f.Store(key, 0, func() (*core.Draft, error) { return d, nil })
	require.NoError(t, err)
	return dropped, kept
}

func TestAnArenaComesBack(t *testing.T) {
	f, path := open(t)
	dropped, kept := store(t, f, "key", "warp")
	arena, contents, err := f.Load("key", 0)
	require.NoError(t, err)
	defer func() { assert.NoError(t, arena.Close()) }()
	assert.Equal(t, "warp", string(core.Anchored[core.Array[byte]](arena, core.LoaderAnchor).All()))
	assert.Equal(t, "warp", string(core.SliceAt[byte](arena.Addr(core.CodeStart), int(contents.Code))))
	assert.Equal(t, core.Null, arena.Root(kept))
	assert.Equal(t, dropped, arena.NewRoot(1))
	assert.Greater(t, arena.NewRoot(1), kept)

	for name, mode := range map[string]os.FileMode{".": 0o700, Key("key").fileName(): 0o600} {
		info, err := os.Stat(filepath.Join(path, name))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm())
	}
}

func TestAnyDamageIsNoticed(t *testing.T) {
	f, path := open(t)
	store(t, f, "key", "warp and weft")
	file := filepath.Join(path, Key("key").fileName())
	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	rapid.Check(t, func(t *rapid.T) {
		damaged, at := slices.Clone(whole), rapid.IntRange(0, len(whole)-1).Draw(t, "at")
		switch rapid.IntRange(0, 2).Draw(t, "kind") {
		case 0:
			damaged[at] ^= rapid.ByteRange(1, 255).Draw(t, "bits")
		case 1:
			damaged = damaged[:at]
		default:
			damaged = slices.Insert(damaged, at, 0)
		}
		require.NoError(t, os.WriteFile(file, damaged, 0o600))
		_, _, err := f.Load("key", 0)
		assert.ErrorIs(t, err, ErrDamaged)
	})
}

func TestForeignFilesAreRefused(t *testing.T) {
	f, path := open(t)
	at := func(key Key) string { return filepath.Join(path, key.fileName()) }
	store(t, f, "other", "warp")
	require.NoError(t, os.Rename(at("other"), at("renamed")))
	store(t, f, "shared", "warp")
	require.NoError(t, os.Chmod(at("shared"), 0o666))
	require.NoError(t, syscall.Mkfifo(at("pipe"), 0o600))
	require.NoError(t, os.Mkdir(at("folder"), 0o700))
	for _, key := range []Key{"renamed", "shared", "pipe", "folder"} {
		_, _, err := f.Load(key, 0)
		assert.ErrorIs(t, err, ErrDamaged, key)
	}
	require.NoError(t, os.Chmod(path, 0o770))
	_, err := Open(path)
	assert.ErrorContains(t, err, "others can write")
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	f, path := open(t)
	store(t, f, "key", "warp")
	failure := errors.New("no draft")
	_, err := f.Store("key", 0, func() (*core.Draft, error) { return nil, failure })
	assert.ErrorIs(t, err, failure)
	entries, err := os.ReadDir(path)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	arena, _, err := f.Load("key", 0)
	require.NoError(t, err)
	assert.NoError(t, arena.Close())
}

func TestTheFilesUnusedForLongestGo(t *testing.T) {
	f, path := open(t)
	for age, key := range []Key{"idle", "used"} {
		store(t, f, key, "warp")
		then := time.Now().Add(-time.Hour * time.Duration(age+1))
		require.NoError(t, os.Chtimes(filepath.Join(path, key.fileName()), then, then))
	}
	require.NoError(t, os.WriteFile(filepath.Join(path, "notes"), make([]byte, 1000), 0o600))
	arena, contents, err := f.Load("used", 0)
	require.NoError(t, err)
	require.NoError(t, arena.Close())
	f.Limit = 2 * int64(headerSize+contents.Size())
	store(t, f, "new", "warp")

	assert.NoFileExists(t, filepath.Join(path, Key("idle").fileName()))
	for _, name := range []string{Key("used").fileName(), Key("new").fileName(), "notes"} {
		assert.FileExists(t, filepath.Join(path, name))
	}
}

func TestRewritingAFileChangesItsIdentity(t *testing.T) {
	path := filepath.Join(t.TempDir(), "modules")
	identify := func(content string, modified time.Time) string {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		require.NoError(t, os.Chtimes(path, modified, modified))
		identity, err := Identify(path)
		require.NoError(t, err)
		return identity
	}
	assert.NotEqual(t, identify("warp", time.Unix(1, 0)), identify("weft", time.Unix(2, 0)))
}
