package linear

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/anishathalye/porcupine"
)

// record is a call that has been made.
type record struct {
	method *method
	args   []int
	// part and place locate it in the scenario's parts.
	part, place int
	result      string
	// began and ended count the beginnings and ends of calls.
	began, ended int64
}

func (r *record) String() string {
	args := make([]string, len(r.args))
	for i, arg := range r.args {
		args[i] = valueTypes[r.method.Parameters[i]].show(arg)
	}
	return r.method.Name + "(" + strings.Join(args, ", ") + ")"
}

// history holds the calls of a run, part by part.
type history [][]*record

// sequence is a node in the tree of all sequences of calls on a new object.
type sequence struct {
	parent *sequence
	last   *record
	// result is that of the last call, and empty until the sequence has been run.
	result string
	next   map[string]*sequence
}

// oracle remembers what the class does when one thread calls it.
type oracle struct {
	root sequence
	size int
}

// mostSequences bounds the oracle's memory.
const mostSequences = 1 << 16

func (o *oracle) extend(s *sequence, call *record) *sequence {
	key := fmt.Sprint(call.method.Operation, call.args)
	if s.next[key] == nil {
		if o.size++; s.next == nil {
			s.next = map[string]*sequence{}
		}
		s.next[key] = &sequence{parent: s, last: call}
	}
	return s.next[key]
}

// explains reports whether some order of the calls gives their results. Unless timed is set, the calls of
// different threads may come in any order. run fills in the results of a sequence.
//
// Porcupine calls its model on goroutines that cannot run Java. So the model refuses a step that the oracle
// does not know yet, and the search is repeated once those have been run.
func (o *oracle) explains(h history, timed bool, run func(*sequence) error) (bool, error) {
	if o.size > mostSequences {
		*o = oracle{}
	}
	type state struct {
		*sequence
		done [MostThreads + 2]int
	}
	var unknown []*sequence
	model := porcupine.Model{
		Init: func() any { return state{sequence: &o.root} },
		Step: func(before, input, _ any) (bool, any) {
			s, call := before.(state), input.(*record)
			if s.done[call.part] != call.place {
				return false, s
			}
			s.done[call.part]++
			if s.sequence = o.extend(s.sequence, call); s.result == "" {
				unknown = append(unknown, s.sequence)
			}
			return s.result == call.result, s
		},
	}
	for operations := h.operations(timed); !porcupine.CheckOperations(model, operations); unknown = nil {
		if len(unknown) == 0 {
			return false, nil
		}
		for _, s := range unknown {
			if err := run(s); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

func (h history) operations(timed bool) (operations []porcupine.Operation) {
	for _, part := range h {
		for _, call := range part {
			operations = append(operations, porcupine.Operation{Input: call, Call: call.began, Return: call.ended})
		}
	}
	if !timed {
		threads := operations[len(h[0]) : len(operations)-len(h[len(h)-1])]
		first := int64(2*len(h[0]) + 1)
		for i := range threads {
			threads[i].Call, threads[i].Return = first, first+1
		}
	}
	return operations
}

func (h history) nameOf(part int) string { return partName(part, len(h)) }

func partName(part, parts int) string {
	switch part {
	case 0:
		return "before"
	case parts - 1:
		return "after"
	default:
		return threadName(part - 1)
	}
}

func threadName(i int) string { return fmt.Sprint("thread ", i+1) }

// String has a line for each part.
func (h history) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, part := range h {
		var calls []string
		for _, call := range part {
			calls = append(calls, call.String()+": "+call.result)
		}
		if len(calls) > 0 {
			_, _ = fmt.Fprintf(table, "    %s\t%s\n", h.nameOf(i), strings.Join(calls, ";  ")) // a builder takes any bytes
		}
	}
	_ = table.Flush()
	return strings.TrimSuffix(text.String(), "\n")
}

// precedences lists the pairs of calls on different threads of which the first ended before the second began.
func (h history) precedences() (pairs [][2]*record) {
	for _, thread := range h[1 : len(h)-1] {
		for _, later := range thread {
			for _, other := range h[1 : len(h)-1] {
				var latest *record
				for _, earlier := range other {
					if earlier.part != later.part && earlier.ended < later.began {
						latest = earlier
					}
				}
				if latest != nil {
					pairs = append(pairs, [2]*record{latest, later})
				}
			}
		}
	}
	return pairs
}
