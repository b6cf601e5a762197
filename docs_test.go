package weft_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob("docs/*.md")
	require.NoError(t, err)
	texts := map[string]string{}
	for _, path := range append(paths, "README.md", "CHANGELOG.md") {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		texts[path] = string(text)
	}
	return texts
}

func anchorsOf(page string) (anchors []string) {
	dropped := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	texts := pages(t)
	for path, text := range texts {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if assert.FileExists(t, target, "in %s", path) && anchor != "" {
				assert.Contains(t, anchorsOf(texts[target]), anchor, "in %s", path)
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	texts := pages(t)
	for path := range texts {
		assert.True(t, path == "README.md" || strings.Contains(texts["README.md"], "("+path+")"), path)
	}
}

// A page may name a file from the top of the repository or from within the packages that it describes.
func TestNamedSourceFilesExist(t *testing.T) {
	for path, text := range pages(t) {
		for _, match := range regexp.MustCompile("`([\\w/]+\\.(?:go|s))`").FindAllStringSubmatch(text, -1) {
			var found []string
			for _, folder := range []string{"", "*/", "*/*/", "*/*/*/"} {
				files, err := filepath.Glob(folder + match[1])
				require.NoError(t, err)
				found = append(found, files...)
			}
			assert.NotEmpty(t, found, "%s names %s", path, match[1])
		}
	}
}
