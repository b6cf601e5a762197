package weft_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/weft-jvm/weft/"

// layers is the import order: a package may import its own layer and those before it. Only tests may
// import internal, which therefore comes last.
var layers = []string{"core", "threads", "heap", "jmm", "monitor", "loader", "interp", "jit", "vm", "stress", "cmd", "bench", "examples", "internal"}

// mayUseUnsafe lists the files that may import unsafe.
var mayUseUnsafe = []string{
	"core/unsafe.go", "jit/layout/layout.go", "vm/native/value.go",
	// These hand addresses to C.
	"vm/foreign/machine.go", "vm/foreign/share.go", "vm/foreign/signals.go",
	// These hand structures to the kernel.
	"vm/natives/descriptor/transfer.go", "vm/natives/files/attributes.go", "vm/natives/process/wait.go",
	"vm/natives/sockets/datagram.go", "vm/natives/sockets/layout.go",
}

func layerOf(t *testing.T, path string) int {
	top, _, _ := strings.Cut(path, "/")
	layer := slices.Index(layers, top)
	require.GreaterOrEqual(t, layer, 0, "%s belongs to no layer", path)
	return layer
}

// eachImport visits the imports of every file that is not a test.
func eachImport(t *testing.T, visit func(file, imported string)) {
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			if err != nil {
				return err
			}
			visit(path, imported)
		}
		return nil
	}))
}

func TestImportsFollowTheLayers(t *testing.T) {
	checked := 0
	eachImport(t, func(file, imported string) {
		if own, isOwn := strings.CutPrefix(imported, module); isOwn {
			assert.LessOrEqual(t, layerOf(t, own), layerOf(t, file), "%s imports %s", file, own)
			checked++
		}
	})
	assert.Positive(t, checked)
}

func TestUnsafeStaysInItsFilesAndCgoOut(t *testing.T) {
	eachImport(t, func(file, imported string) {
		assert.NotEqual(t, "C", imported, file)
		if imported == "unsafe" {
			assert.Contains(t, mayUseUnsafe, file)
		}
	})
}

// Another back end needs a package like jit/amd64, and changes nothing outside package jit.
func TestOnlyTheBackEndKnowsTheProcessor(t *testing.T) {
	const backEnd = "jit/amd64"
	eachImport(t, func(file, imported string) {
		if imported == module+backEnd {
			assert.Equal(t, "jit", filepath.Dir(file))
		} else if strings.HasPrefix(imported, "golang.org/x/arch/") || imported == "golang.org/x/sys/cpu" && strings.HasPrefix(file, "jit/") {
			assert.Equal(t, backEnd, filepath.Dir(file), "%s imports %s", file, imported)
		}
	})
}
