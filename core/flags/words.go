package flags

import (
	"fmt"
	"os"
	"strings"
)

// splitWords splits the text of an argument file or of an environment variable at white space outside
// quotes. In a file, # starts a comment, a line's end closes a quote, and inside quotes a backslash
// escapes a character or continues the line.
func splitWords(text string, isFile bool) (words []string, closed bool) {
	var word []byte
	var quote byte
	inWord := false
	finish := func() {
		if inWord {
			words = append(words, string(word))
		}
		word, quote, inWord = word[:0], 0, false
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case isFile && (c == '\n' || c == '\r'), quote == 0 && strings.IndexByte(space, c) >= 0:
			finish()
		case isFile && quote == 0 && c == '#':
			for i+1 < len(text) && text[i+1] != '\n' && text[i+1] != '\r' {
				i++
			}
		case isFile && quote != 0 && c == '\\' && i+1 < len(text):
			if i++; text[i] == '\n' || text[i] == '\r' {
				i = len(text) - len(strings.TrimLeft(text[i:], space)) - 1
			} else if at := strings.IndexByte("nrtf", text[i]); at >= 0 {
				word = append(word, "\n\r\t\f"[at])
			} else {
				word = append(word, text[i])
			}
		case quote == 0 && (c == '"' || c == '\''):
			quote, inWord = c, true
		case quote != 0 && c == quote:
			quote = 0
		default:
			word, inWord = append(word, c), true
		}
	}
	closed = quote == 0
	finish()
	return words, closed
}

const space = " \t\n\r\f"

func readArgumentFile(path string) ([]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("could not open `%s'", path)
	}
	words, _ := splitWords(string(text), true)
	return words, nil
}

// expandClassPath replaces each entry of the form dir/* with the jars in dir.
func expandClassPath(path string) string {
	if !strings.Contains(path, "*") {
		return path
	}
	var expanded []string
	for entry := range strings.SplitSeq(path, ":") {
		jars := jarsMatching(entry)
		if jars == nil {
			jars = []string{entry}
		}
		expanded = append(expanded, jars...)
	}
	return strings.Join(expanded, ":")
}

func jarsMatching(entry string) (jars []string) {
	if entry != "*" && !strings.HasSuffix(entry, "/*") {
		return nil
	}
	if _, err := os.Stat(entry); err == nil {
		return nil
	}
	dir := strings.TrimSuffix(entry, "*")
	files, _ := os.ReadDir(dir + ".") // like any missing entry, an unreadable one adds no classes
	for _, file := range files {
		if name := file.Name(); strings.HasSuffix(name, ".jar") || strings.HasSuffix(name, ".JAR") {
			jars = append(jars, dir+name)
		}
	}
	return jars
}
