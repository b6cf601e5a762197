package hang

import (
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/diag/snapshot"
)

// Deadlock is a cycle of threads, each of which awaits a lock that the next one holds.
type Deadlock []*snapshot.Thread

// Deadlocks returns what HotSpot calls Java-level deadlocks: cycles of two or more threads through
// monitors and, if asked, through ownable synchronizers. Unlike a hang, one may include a timed wait.
func Deadlocks(s *snapshot.Snapshot, synchronizers bool) (deadlocks []Deadlock) {
	nodes := make(map[*snapshot.Thread]int, len(s.Threads))
	for i, t := range s.Threads {
		nodes[t] = i
	}
	g := make(graph, len(s.Threads))
	for i, t := range s.Threads {
		if t.Status == threads.Blocked || synchronizers && t.IsParked() {
			if holder := s.Obstacle(t); holder != nil && holder != t {
				g[i].successors = []int{nodes[holder]}
			}
		}
	}
	for _, knot := range g.knots() {
		cycle := make(Deadlock, len(knot))
		for i, n := range knot {
			cycle[i] = s.Threads[n]
		}
		deadlocks = append(deadlocks, cycle)
	}
	return deadlocks
}
