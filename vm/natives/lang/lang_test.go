package lang

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

func TestThreadTableFindsOnlyTheLiving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var table threadTable
		var living, dead []threadKey
		byKey := make(map[threadKey]*threads.Thread)
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				for range rapid.IntRange(1, 20).Draw(t, "count") {
					thread := &threads.Thread{ID: core.ThreadID(len(byKey) + 1)}
					key := table.add(thread)
					living, byKey[key] = append(living, key), thread
				}
			},
			"remove": func(t *rapid.T) {
				if len(living) == 0 {
					t.Skip("no thread")
				}
				i := rapid.IntRange(0, len(living)-1).Draw(t, "which")
				table.remove(living[i])
				dead = append(dead, living[i])
				living = slices.Delete(living, i, i+1)
			},
			"": func(t *rapid.T) {
				for _, key := range living {
					require.True(t, key != 0 && table.find(key) == byKey[key])
				}
				for _, key := range append(dead, 0) {
					require.Nil(t, table.find(key))
				}
			},
		})
	})
}

func TestLocales(t *testing.T) {
	for name, want := range map[string]locale{
		"":                         {"en", "", "", "ANSI_X3.4-1968"},
		"C.UTF-8":                  {"en", "", "", "UTF-8"},
		"fr_CA.utf8":               {"fr", "CA", "", "UTF-8"},
		"de_DE.ISO8859-15@euro":    {"de", "DE", "", "ISO-8859-15"},
		"no_NO.ISO-8859-1@nynorsk": {"no", "NO", "NY", "ISO-8859-1"},
	} {
		assert.Equal(t, want, localeOf([]string{"LANG=" + name}, "LC_CTYPE"), name)
	}
	environ := []string{"LANG=fr_FR", "LC_MESSAGES=it_IT"}
	assert.Equal(t, "it", localeOf(environ, "LC_MESSAGES").language)
	assert.Equal(t, "es", localeOf(append(environ, "LC_ALL=es_ES"), "LC_MESSAGES").language)
}

func TestAccounts(t *testing.T) {
	const passwd = "# note\nroot:x:0:0:root:/root:/bin/sh\nzoé:x:1000:10::/home/zoé:/bin/sh"
	name, home := accountOf(passwd, 1000)
	assert.Equal(t, []string{"zoé", "/home/zoé"}, []string{name, home})
	name, _ = accountOf(passwd, 10)
	assert.Empty(t, name)
}

func TestMachineTimeZone(t *testing.T) {
	root := t.TempDir() + "/"
	write := func(path, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(root+path), 0o755))
		require.NoError(t, os.WriteFile(root+path, []byte(text), 0o644))
	}
	assert.Empty(t, machineTimeZone(root))

	write("usr/share/zoneinfo/Asia/Tokyo", "east")
	write("usr/share/zoneinfo/Europe/Paris", "west")
	write("etc/localtime", "west")
	assert.Equal(t, "Europe/Paris", machineTimeZone(root))

	require.NoError(t, os.Remove(root+"etc/localtime"))
	require.NoError(t, os.Symlink("../usr/share/zoneinfo/Asia/Tokyo", root+"etc/localtime"))
	assert.Equal(t, "Asia/Tokyo", machineTimeZone(root))

	write("etc/timezone", "America/Lima\n")
	assert.Equal(t, "America/Lima", machineTimeZone(root))
}
