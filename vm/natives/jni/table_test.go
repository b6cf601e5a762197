package jni

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/loader/jdk"
)

func TestTableFollowsTheHeader(t *testing.T) {
	installed, err := jdk.Find()
	require.NoError(t, err)
	functions := listFunctions()
	declaration := regexp.MustCompile(`(\w+\W*)\(JNICALL \* ?(\w+)\)`)
	reference := regexp.MustCompile(`^j(object|class|throwable|string|\w*[aA]rray) `)
	for _, home := range append(filepath.SplitList(os.Getenv("WEFT_TEST_JDKS")), installed.Home) {
		header, err := os.ReadFile(filepath.Join(home, "include", "jni.h"))
		require.NoError(t, err)
		_, table, _ := strings.Cut(string(header), "struct JNINativeInterface_ {")
		table, _, _ = strings.Cut(table, "};")
		declared := declaration.FindAllStringSubmatch(table, -1)
		require.GreaterOrEqual(t, len(declared), 230)
		require.GreaterOrEqual(t, len(functions), len(declared))
		for i, match := range declared {
			assert.Equal(t, match[2], functions[i].name)
			isLocal := reference.MatchString(match[1]) && match[2] != "NewGlobalRef"
			assert.Equal(t, isLocal, functions[i].traits&givesObject != 0, match[2])
		}
	}
}

func TestMangle(t *testing.T) {
	assert.Equal(t, "a_B_1c_00024D_000e9_0d83d_0de00_3Lx_2", mangle("a/B_c$Dé\U0001f600[Lx;"))
}
