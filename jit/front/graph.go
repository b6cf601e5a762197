package front

import (
	"math"
	"slices"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/interp/code"
)

// graph is the part of a method's control flow that will be compiled. An edge that it lacks becomes a trap.
type graph struct {
	method *core.Method
	body   *code.Body
	flow   *code.Flow
	// insns and failed are copies, which running code cannot change under the compiler.
	insns  []code.Insn
	failed []code.Failures
	// nodes is in reverse postorder.
	nodes []*node
	// size is the number of instructions in the nodes.
	size     int
	hasLoops bool
}

// node is a basic block.
type node struct {
	nodeKey
	end          code.Index
	succs, preds []*node
	order        int
	idom         *node

	// For the header of a loop: the registers that it writes, and its average number of passes.
	assigned []bool
	passes   float64
}

type nodeKey struct {
	start code.Index
	// outermost is the offset of the earliest loop header passed since an entry in mid-loop. The rest of
	// that first pass through each enclosing loop is thereby a copy, and every loop keeps one way in.
	outermost uint16
}

// succ returns the successor that starts at an instruction, or nil.
func (n *node) succ(start code.Index) *node {
	for _, s := range n.succs {
		if s.start == start {
			return s
		}
	}
	return nil
}

// matureCount is how often a branch must have run for a side that it never took to be left out.
const matureCount = 12

type graphMaker struct {
	*graph
	prune   bool
	leaders []bool
	byKey   map[nodeKey]*node
}

func newGraph(a *core.Arena, method *core.Method, start code.Index, prune bool) *graph {
	body := code.BodyOf(method)
	g := &graph{method: method, body: body, flow: code.FlowOf(a, method), insns: make([]code.Insn, body.Insns.Len)}
	g.failed = slices.Clone(body.Failed.All())
	m := graphMaker{graph: g, prune: prune, leaders: make([]bool, len(g.insns)+1), byKey: map[nodeKey]*node{}}
	for at := range code.Index(len(g.insns)) {
		in := &g.insns[at]
		*in = body.At(at).Snapshot()
		m.leaders[at] = m.leaders[at] || in.Op == code.Loop || in.Op == code.Caught
		if in.Jumps() || !in.FallsThrough() {
			m.leaders[at+1] = true
			body.Successors(at, func(next code.Index) { m.leaders[next] = true })
		}
	}
	m.visit(nodeKey{start, body.BCIs.All()[start]})
	slices.Reverse(g.nodes)
	for i, n := range g.nodes {
		n.order = i
	}
	g.findLoops()
	return g
}

func (m *graphMaker) visit(key nodeKey) *node {
	if m.insns[key.start].Op == code.Loop {
		key.outermost = min(key.outermost, m.body.BCIs.All()[key.start])
	}
	if n := m.byKey[key]; n != nil {
		return n
	}
	n := &node{nodeKey: key, end: key.start}
	m.byKey[key] = n
	follow := func(to code.Index) {
		if n.succ(to) == nil {
			s := m.visit(nodeKey{to, key.outermost})
			n.succs, s.preds = append(n.succs, s), append(s.preds, n)
		}
	}
	for more := true; more; {
		at := n.end
		n.end++
		if op := m.insns[at].Op; interp.IsUnlinked(op) {
			break
		} else if op == bc.Athrow || op >= code.CallStatic && op <= code.CallVirtual || m.insns[at].MayThrow() && m.hasFailed(at) {
			m.followHandlers(at, follow)
		}
		if more = !m.leaders[n.end]; !more {
			m.followEnd(at, follow)
		}
	}
	m.size += int(n.end - n.start)
	m.nodes = append(m.nodes, n)
	return n
}

func (m *graphMaker) followHandlers(at code.Index, follow func(code.Index)) {
	for _, c := range m.body.Catches.All() {
		if c.Covers(at) && m.insns[c.Target].X != 0 {
			follow(c.Target)
		}
	}
}

func (m *graphMaker) followEnd(at code.Index, follow func(code.Index)) {
	switch in := &m.insns[at]; {
	case in.Op == code.Switch:
		cases := m.body.At(at).Table().Cases.All()
		total := totalHits(cases)
		for _, c := range cases {
			if c.Hits > 0 || !m.prune || total < matureCount*len(cases) {
				follow(c.Target)
			}
		}
	case in.Jumps() && in.Op != bc.Goto:
		fell, taken := branchCounts(in)
		if taken > 0 || !m.prune || fell < matureCount {
			follow(at + code.Index(in.X))
		}
		if fell > 0 || !m.prune || taken < matureCount {
			follow(at + 1)
		}
	default:
		m.body.Successors(at, follow)
	}
}

func branchCounts(in *code.Insn) (fell, taken int) {
	return int(in.Y & math.MaxUint16), int(in.Y >> 16)
}

func totalHits(cases []code.Case) (total int) {
	for _, c := range cases {
		total += int(c.Hits)
	}
	return total
}

// findLoops drops each backward edge that does not lead to a dominator, which leaves natural loops only.
func (g *graph) findLoops() {
	for _, n := range g.nodes[1:] {
		for _, p := range n.preds {
			if p.order < n.order {
				n.idom = meet(n.idom, p)
			}
		}
	}
	for _, header := range g.nodes {
		var latches []*node
		header.preds = slices.DeleteFunc(header.preds, func(p *node) bool {
			if p.order < header.order {
				return false
			}
			if meet(header, p) == header {
				latches = append(latches, p)
				return false
			}
			p.succs = slices.DeleteFunc(p.succs, func(s *node) bool { return s == header })
			return true
		})
		if latches != nil {
			g.describeLoop(header, latches)
		}
	}
}

func meet(a, b *node) *node {
	for a != nil && a != b {
		if a.order > b.order {
			a = a.idom
		} else {
			b = b.idom
		}
	}
	return b
}

func (g *graph) describeLoop(header *node, work []*node) {
	g.hasLoops = true
	members := []*node{header}
	inLoop := make([]bool, len(g.nodes))
	for inLoop[header.order] = true; len(work) > 0; {
		n := work[len(work)-1]
		if work = work[:len(work)-1]; !inLoop[n.order] && n.order > header.order {
			inLoop[n.order] = true
			members, work = append(members, n), append(work, n.preds...)
		}
	}
	header.assigned = make([]bool, g.body.Registers)
	exits := 0
	for _, n := range members {
		for at := n.start; at < n.end; at++ {
			if in := &g.insns[at]; in.Writes() {
				header.assigned[in.A] = true
			}
		}
		if last := &g.insns[n.end-1]; last.Jumps() && last.Op != bc.Goto {
			fell, taken := branchCounts(last)
			if next := n.succ(n.end); next == nil || !inLoop[next.order] {
				exits += fell
			}
			if target := n.succ(n.end - 1 + code.Index(last.X)); target == nil || !inLoop[target.order] {
				exits += taken
			}
		}
	}
	const usualPasses, mostPasses = 8, 1000
	header.passes = usualPasses
	if first := &g.insns[header.start]; first.Op == code.Loop && first.X > 0 {
		header.passes = min(max(float64(first.X)/float64(max(exits, 1)), 1), mostPasses)
	}
}

// kindsAt returns the kind of each register that is live at an instruction. All paths agree on those,
// so it follows any one.
func (g *graph) kindsAt(target code.Index) []core.Kind {
	type step struct {
		from   code.Index
		thrown bool
	}
	came := map[code.Index]step{0: {}}
	for queue := []code.Index{0}; len(queue) > 0; queue = queue[1:] {
		reach := func(next code.Index, thrown bool) {
			if _, seen := came[next]; !seen {
				came[next], queue = step{queue[0], thrown}, append(queue, next)
			}
		}
		g.body.Successors(queue[0], func(next code.Index) { reach(next, false) })
		for _, c := range g.body.Catches.All() {
			if c.Covers(queue[0]) && g.insns[queue[0]].MayThrow() {
				reach(c.Target, true)
			}
		}
	}
	kinds := make([]core.Kind, g.body.Registers)
	for at := target; at != 0; at = came[at].from {
		if in := &g.insns[came[at].from]; !came[at].thrown && in.Writes() && kinds[in.A] == core.Void {
			kinds[in.A] = in.Kind
		}
	}
	for r, kind := range g.method.Args.All() {
		if kinds[r] == core.Void {
			kinds[r] = kind
		}
	}
	return kinds
}
