package races

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Rules says which races the user does not want to hear of. Both lists hold shell patterns.
type Rules struct {
	// Suppressed matches a location, or a method on either stack, as in pkg.Class.member.
	Suppressed []string
	// Trusted matches the names of classes that are to be treated like java.util.concurrent.
	Trusted []string
}

// Parse adds the lines of a suppressions file.
func (r *Rules) Parse(text string) error {
	for i, line := range strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		kind, pattern, _ := strings.Cut(line, ":")
		list := map[string]*[]string{"race": &r.Suppressed, "trust": &r.Trusted}[kind]
		if pattern = strings.TrimSpace(pattern); list == nil || pattern == "" {
			return fmt.Errorf("line %d: expected race:PATTERN or trust:PATTERN, found %q", i+1, line)
		}
		*list = append(*list, pattern)
	}
	return nil
}

func (r *Rules) trusts(class string) bool { return matchesAny(r.Trusted, class) }

func (r *Rules) suppresses(name string) bool { return matchesAny(r.Suppressed, name) }

// matchesAny takes only the star as special, since the name of an array has brackets.
func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "?", `\?`).Replace(pattern)
		matched, err := path.Match(literal, strings.ReplaceAll(name, "/", "."))
		return matched && err == nil
	})
}
