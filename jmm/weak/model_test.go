package weak

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm"
)

// A litmus program has threads of a few operations on two variables. Every store has its own value, so an
// outcome, which lists what each load returned and the final values, says which store each load read.

const variables, mostOperations = 2, 8

type opKind uint8

const (
	load opKind = iota
	store
	swap
	fence
)

type operation struct {
	kind     opKind
	variable int
	mode     jmm.Mode
	fence    jmm.Fence
	// id numbers the operations of a program from one, and is the value of a store.
	id, thread int
}

type program [][]operation

type outcome struct {
	read  [mostOperations + 1]int
	final [variables]int
}

type outcomes map[outcome]bool

func numbered(p program) program {
	id := 0
	for thread := range p {
		for i := range p[thread] {
			id++
			p[thread][i].id, p[thread][i].thread = id, thread
		}
	}
	return p
}

func drawProgram(t *rapid.T, loads, stores []jmm.Mode) program {
	op := rapid.Custom(func(t *rapid.T) operation {
		o := operation{kind: rapid.SampledFrom([]opKind{load, load, load, store, store, store, swap, fence}).Draw(t, "kind"), mode: jmm.Volatile}
		switch o.variable = rapid.IntRange(0, variables-1).Draw(t, "variable"); o.kind {
		case load:
			o.mode = rapid.SampledFrom(loads).Draw(t, "mode")
		case store:
			o.mode = rapid.SampledFrom(stores).Draw(t, "mode")
		case fence:
			o.fence = rapid.SampledFrom([]jmm.Fence{jmm.LoadFence, jmm.StoreFence, jmm.FullFence}).Draw(t, "fence")
		case swap:
		}
		return o
	})
	count := rapid.IntRange(2, 3).Draw(t, "threads")
	return numbered(rapid.SliceOfN(rapid.SliceOfN(op, 2, 5-count), count, count).Draw(t, "program"))
}

// simulate returns the outcomes of every sequence of choices that the package offers.
func simulate(p program, model Model) outcomes {
	found := outcomes{}
	var memory Memory
	// choices is an odometer: the answers of one run, each with the number of its alternatives.
	for choices := [][2]int{}; ; choices[len(choices)-1][0]++ {
		asked := 0
		choose := func(n int) int {
			if asked++; asked > len(choices) {
				choices = append(choices, [2]int{0, n})
			}
			return choices[asked-1][0]
		}
		found[runOnce(&memory, model, p, choose)] = true
		for len(choices) > 0 && choices[len(choices)-1][0] == choices[len(choices)-1][1]-1 {
			choices = choices[:len(choices)-1]
		}
		if len(choices) == 0 {
			return found
		}
	}
}

func runOnce(memory *Memory, model Model, p program, choose func(int) int) (result outcome) {
	memory.Reset(model)
	var cells [variables]Cell
	for i := range cells {
		cells[i].Reset(0)
	}
	var views []*Thread
	for range p {
		views = append(views, memory.NewThread(nil))
	}
	for left := slices.Clone(p); len(left) > 0; left = slices.DeleteFunc(left, func(ops []operation) bool { return len(ops) == 0 }) {
		next := &left[choose(len(left))]
		o := (*next)[0]
		*next = (*next)[1:]
		switch t, c, a := views[o.thread], &cells[o.variable], (Access{Mode: o.mode}); o.kind {
		case load:
			result.read[o.id] = int(t.Load(c, a, choose(t.Oldest(c, o.mode, nil)+1), nil))
		case store:
			t.Store(c, a, core.Slot(o.id))
		case swap:
			result.read[o.id] = int(c.At(0).Value)
			t.Update(c, a, core.Slot(o.id), true)
		case fence:
			t.Fence(o.fence)
		}
	}
	for i := range cells {
		result.final[i] = int(cells[i].At(0).Value)
	}
	return result
}

// machine is x86 as its manual has it: a memory, and a FIFO buffer of stores for each thread.
type machine struct {
	outcome
	next [3]int
	// drained counts the stores of each thread that have reached memory.
	drained [3]int
}

// onMachine returns every outcome of the machine. Without buffers it is sequentially consistent.
func onMachine(p program, buffers bool) outcomes {
	found, seen := outcomes{}, map[machine]bool{}
	var visit func(machine)
	visit = func(m machine) {
		if seen[m] {
			return
		}
		seen[m] = true
		done := true
		for thread, ops := range p {
			buffer := slices.DeleteFunc(slices.Clone(ops[:m.next[thread]]), func(o operation) bool { return o.kind != store })[m.drained[thread]:]
			if after := m; len(buffer) > 0 {
				done, after.final[buffer[0].variable] = false, buffer[0].id
				after.drained[thread]++
				visit(after)
				if last := buffer[len(buffer)-1]; !buffers || last.mode == jmm.Volatile {
					continue
				}
			}
			if m.next[thread] == len(ops) {
				continue
			}
			done = false
			o, after := ops[m.next[thread]], m
			after.next[thread]++
			switch {
			case o.kind == load:
				after.read[o.id] = m.final[o.variable]
				for _, own := range buffer {
					if own.variable == o.variable {
						after.read[o.id] = own.id
					}
				}
			case len(buffer) > 0 && (o.kind == swap || o.fence == jmm.FullFence):
				continue
			case o.kind == swap:
				after.read[o.id], after.final[o.variable] = m.final[o.variable], o.id
			}
			visit(after)
		}
		found[m.outcome] = found[m.outcome] || done
	}
	visit(machine{})
	maps.DeleteFunc(found, func(_ outcome, final bool) bool { return !final })
	return found
}

// isCoherent checks an outcome against the axioms of happens-before: no load reads a store that happens after
// it, or one that another store hides. Two ordered loads that are not plain do not go back in time either.
func isCoherent(p program, result outcome) bool {
	ops := slices.Concat(p...)
	var before [mostOperations + 1][mostOperations + 1]bool
	has := func(thread, from, to int, test func(operation) bool) bool {
		return slices.ContainsFunc(p[thread], func(o operation) bool { return from <= o.id && o.id <= to && test(o) })
	}
	for _, a := range ops {
		before[0][a.id] = true
		for _, b := range ops {
			before[a.id][b.id] = a.thread == b.thread && a.id < b.id
			for _, read := range p[b.thread] {
				if from := result.read[read.id]; from != 0 && ops[from-1].thread == a.thread && a.thread != b.thread {
					released := has(a.thread, a.id, from, func(o operation) bool { return o.fence > jmm.LoadFence || o.id == from && o.mode > jmm.Opaque })
					acquired := has(b.thread, read.id, b.id, func(o operation) bool {
						return o.fence == jmm.LoadFence || o.fence == jmm.FullFence || o.id == read.id && o.mode > jmm.Opaque
					})
					before[a.id][b.id] = before[a.id][b.id] || released && acquired
				}
			}
		}
	}
	for via := range before {
		for a := range before {
			for b := range before {
				before[a][b] = before[a][b] || before[a][via] && before[via][b]
			}
		}
	}
	reads := func(o operation) bool { return o.kind == load || o.kind == swap }
	for _, r := range ops {
		for _, other := range ops {
			from, related := result.read[r.id], reads(r) && other.variable == r.variable && before[other.id][r.id]
			hidden := (other.kind == store || other.kind == swap) && before[from][other.id]
			backward := reads(other) && r.mode != jmm.Plain && before[from][result.read[other.id]]
			if reads(r) && before[r.id][from] || related && (hidden || backward) {
				return false
			}
		}
	}
	return true
}

func assertWithin(t assert.TestingT, inner, outer outcomes, what string) {
	for o := range inner {
		assert.True(t, outer[o], "%s: %v", what, o)
	}
}

func TestRandomProgramsStayWithinTheirModels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProgram(t, []jmm.Mode{jmm.Plain, jmm.Opaque, jmm.Acquire, jmm.Volatile}, []jmm.Mode{jmm.Plain, jmm.Opaque, jmm.Release, jmm.Volatile})
		sequential, buffered, weakest := onMachine(p, false), simulate(p, TSO), simulate(p, JMM)
		require.Equal(t, sequential, simulate(p, SC))
		assertWithin(t, sequential, buffered, "tso lacks")
		assertWithin(t, buffered, onMachine(p, true), "tso invents")
		assertWithin(t, sequential, weakest, "jmm lacks")
		for o := range weakest {
			assert.True(t, isCoherent(p, o), "jmm invents %v", o)
		}
	})
}

func TestVolatileAndFencedProgramsAreSequentiallyConsistent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		modes := []jmm.Mode{jmm.Opaque, jmm.Volatile}
		p := drawProgram(t, modes, modes)[:2]
		// Each thread is either all volatile, or has a full fence between any two accesses.
		for thread, ops := range p {
			ops = slices.DeleteFunc(ops[:2], func(o operation) bool { return o.kind == fence })
			if p[thread] = ops; len(ops) == 0 {
				p[thread] = []operation{{kind: fence, fence: jmm.FullFence}}
			} else if slices.ContainsFunc(ops, func(o operation) bool { return o.mode != jmm.Volatile }) {
				p[thread] = slices.Insert(ops, 1, operation{kind: fence, fence: jmm.FullFence})
			}
		}
		assert.Equal(t, onMachine(numbered(p), false), simulate(p, JMM))
	})
}

func TestTheModelsDifferWhereTheyShould(t *testing.T) {
	const x, y = 0, 1
	storeBuffering := numbered(program{{{kind: store, variable: x}, {kind: load, variable: y}}, {{kind: store, variable: y}, {kind: load, variable: x}}})
	messagePassing := numbered(program{{{kind: store, variable: x}, {kind: store, variable: y}}, {{kind: load, variable: y}, {kind: load, variable: x}}})
	readRead := numbered(program{{{kind: store, variable: x}}, {{kind: load, variable: x}, {kind: load, variable: x}}})
	var counts []string
	for _, p := range []program{storeBuffering, messagePassing, readRead} {
		counts = append(counts, fmt.Sprint(len(simulate(p, SC)), len(simulate(p, TSO)), len(simulate(p, JMM))))
	}
	assert.Equal(t, []string{"3 4 4", "3 3 4", "3 3 4"}, counts)

	messagePassing[0][1].mode, messagePassing[1][0].mode = jmm.Release, jmm.Acquire
	assert.False(t, isCoherent(messagePassing, outcome{read: [mostOperations + 1]int{3: 2}}), "the axioms forbid something")
}
