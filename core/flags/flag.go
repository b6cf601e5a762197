package flags

import (
	"iter"
	"strings"
)

// flag is a row of the table that is written -XX:+Name, -XX:-Name or -XX:Name=value.
type flag struct {
	name       string
	value      value
	manageable manageability
	help       string
}

// manageability says whether a tool may change a flag while the program runs. Whoever acts on a
// manageable flag reads it from [Live.Current] each time.
type manageability bool

const fixed, manageable manageability = false, true

func allFlags() iter.Seq[*flag] {
	return func(yield func(*flag) bool) {
		for i := range table {
			for j := range table[i].flags {
				if !yield(&table[i].flags[j]) {
					return
				}
			}
		}
	}
}

func find(name string) *flag {
	for f := range allFlags() {
		if f.name == name {
			return f
		}
	}
	return nil
}

func (f *flag) isSwitch() bool { return f.value.kind() == Bool }

func (f *flag) usage() string {
	if f.isSwitch() {
		return "-XX:[+|-]" + f.name
	}
	return "-XX:" + f.name + "=<" + types[f.value.kind()].placeholder + ">"
}

func (f *flag) assign(o *Options, text string, from Origin) error {
	if err := f.value.set(o, text); err != nil {
		return err
	}
	o.origins = append(o.origins, origin{f.name, from})
	return nil
}

// suggestion names the flag that is nearest to a misspelt one, if any is near.
func suggestion(name string) string {
	const leastSimilarity = 0.6
	var nearest *flag
	best := leastSimilarity
	for f := range allFlags() {
		if s := similarity(strings.ToLower(name), strings.ToLower(f.name)); s > best {
			nearest, best = f, s
		}
	}
	switch {
	case nearest == nil:
		return ""
	case nearest.isSwitch():
		return "\nDid you mean '(+/-)" + nearest.name + "'?"
	default:
		return "\nDid you mean '" + nearest.name + "=<value>'?"
	}
}

// similarity is the share of their pairs of adjacent letters that two words have in common. Unlike an
// edit distance, it forgives parts of a name that are missing or out of order.
func similarity(a, b string) float64 {
	pairs, shared := map[string]int{}, 0
	for i := range len(a) - 1 {
		pairs[a[i:i+2]]++
	}
	for i := range len(b) - 1 {
		if pairs[b[i:i+2]]--; pairs[b[i:i+2]] >= 0 {
			shared++
		}
	}
	return float64(2*shared) / float64(len(a)+len(b)-2)
}
