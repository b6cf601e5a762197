// Package linear checks that a class is linearizable: that whatever its methods return when threads call
// them at once, they also return when one thread makes the same calls in some order.
//
// Invariants:
//   - The specification is the class itself. Nothing is known of what its methods should do.
//   - The harness orders no thread after another, so it hides no race.
//   - A call that ended before another began must come first in the order, unless the run has used weak
//     memory: Java's memory model has no common clock, so then only each thread's own order counts.
package linear

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// MostThreads is how many threads a scenario may have.
const MostThreads = 4

// Call is a call of a method.
type Call struct {
	// Method is a name with parameter types, as in put(Object,Object). The name is enough if no other method
	// of that name has as many parameters.
	Method string
	// Args holds small numbers. Each stands for a value of its parameter's type.
	Args []int
}

// Scenario is a set of calls on one new object.
type Scenario struct {
	// Before is called first, and After last, by the main thread.
	Before  []Call
	Threads [][]Call
	After   []Call
}

// parts lists Before, each thread, and After.
func (s Scenario) parts() [][]Call {
	return slices.Concat([][]Call{s.Before}, s.Threads, [][]Call{s.After})
}

func fromParts(parts [][]Call) Scenario {
	last := len(parts) - 1
	threads := slices.DeleteFunc(slices.Clone(parts[1:last]), func(calls []Call) bool { return len(calls) == 0 })
	return Scenario{Before: parts[0], Threads: threads, After: parts[last]}
}

// Calls returns the number of calls.
func (s Scenario) Calls() int { return len(slices.Concat(s.parts()...)) }

// String returns the text that [ParseScenario] reads.
func (s Scenario) String() string {
	var parts []string
	for _, part := range s.parts() {
		var calls []string
		for _, call := range part {
			calls = append(calls, call.String())
		}
		parts = append(parts, strings.Join(calls, ";"))
	}
	return strings.Join(parts, "|")
}

func (c Call) String() string {
	text := c.Method
	for _, arg := range c.Args {
		text += " " + strconv.Itoa(arg)
	}
	return text
}

// ParseScenario reads a scenario such as "put 1 1|put 2 2;get 1|remove 1|size": its parts are Before, the
// threads and After.
func ParseScenario(text string) (Scenario, error) {
	var parts [][]Call
	for part := range strings.SplitSeq(text, "|") {
		var calls []Call
		for call := range strings.SplitSeq(part, ";") {
			words := strings.Fields(call)
			if len(words) == 0 {
				continue
			}
			c := Call{Method: words[0]}
			for _, word := range words[1:] {
				arg, err := strconv.Atoi(word)
				if err != nil {
					return Scenario{}, fmt.Errorf("the argument %q of %s is not a number", word, c.Method)
				}
				c.Args = append(c.Args, arg)
			}
			calls = append(calls, c)
		}
		parts = append(parts, calls)
	}
	if len(parts) < 2 {
		return Scenario{}, fmt.Errorf("%q is not a scenario", text)
	}
	return fromParts(parts), nil
}

// generate draws a scenario. It uses few of the operations and few values, so that its calls meet.
func generate(random *rand.Rand, operations []Operation) Scenario {
	// An overloaded name is no likelier than another.
	var names []string
	for _, op := range operations {
		if !slices.Contains(names, op.Name) {
			names = append(names, op.Name)
		}
	}
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	names = names[:min(len(names), 2+random.IntN(5))]
	least, values := random.IntN(2), 2+random.IntN(2)
	calls := func(n int) (calls []Call) {
		for range n {
			name := names[random.IntN(len(names))]
			overloads := slices.DeleteFunc(slices.Clone(operations), func(op Operation) bool { return op.Name != name })
			op := overloads[random.IntN(len(overloads))]
			call := Call{Method: op.String()}
			for range op.Parameters {
				call.Args = append(call.Args, least+random.IntN(values))
			}
			calls = append(calls, call)
		}
		return calls
	}
	s := Scenario{Before: calls(random.IntN(4)), After: calls(1 + random.IntN(3))}
	threads, most := 2, 3
	if random.IntN(4) == 0 {
		threads, most = 3, 2
	}
	for range threads {
		s.Threads = append(s.Threads, calls(1+random.IntN(most)))
	}
	return s
}

// simpler lists scenarios that are a step simpler, the boldest first: without a thread, without a call, or
// with a call moved out of the concurrent part.
func (s Scenario) simpler() (candidates []Scenario) {
	parts := s.parts()
	last := len(parts) - 1
	edit := func(change func(parts [][]Call)) {
		edited := slices.Clone(parts)
		change(edited)
		candidates = append(candidates, fromParts(edited))
	}
	for i, part := range parts {
		if len(part) > 1 {
			edit(func(p [][]Call) { p[i] = nil })
		}
	}
	for i, part := range parts {
		for j := range part {
			edit(func(p [][]Call) { p[i] = slices.Concat(part[:j], part[j+1:]) })
		}
	}
	for i := 1; i < last; i++ {
		if n := len(parts[i]); n > 1 {
			edit(func(p [][]Call) { p[0], p[i] = slices.Concat(p[0], p[i][:1]), p[i][1:] })
			edit(func(p [][]Call) { p[last], p[i] = slices.Concat(p[i][n-1:], p[last]), p[i][:n-1] })
		}
	}
	return candidates
}

// recombined draws a smaller scenario of two threads from the calls of this one. Some faults show in
// fewer calls only once those are arranged differently.
func (s Scenario) recombined(random *rand.Rand, size int) Scenario {
	calls, parts := slices.Concat(s.parts()...), make([][]Call, 4)
	for n := range size {
		i := 1 + n
		if n >= 2 {
			i = random.IntN(len(parts))
		}
		parts[i] = append(parts[i], calls[random.IntN(len(calls))])
	}
	return fromParts(parts)
}
