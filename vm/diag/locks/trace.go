package locks

import (
	"fmt"
	"io"
	"strings"
	"time"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/monitor"
)

// tracer is --trace-locks.
type tracer struct {
	*vmView
	out     io.Writer
	started int64
	names   []string
	seen    []atomic.Bool
}

func newTracer(v *vmView, names []string, out io.Writer) *tracer {
	return &tracer{v, out, v.Threads.Clock().Nanos(), names, make([]atomic.Bool, len(names))}
}

func (tr *tracer) follows(obj core.Ref) (follows bool) {
	own, known := tr.memory.ClassOf(obj), tr.memory.Class(tr.classOf(obj).id)
	for i, name := range tr.names {
		if isCalled(own, name) || isCalled(known, name) {
			tr.seen[i].Store(true)
			follows = true
		}
	}
	return follows
}

// isCalled compares a class's name with a dotted one, in which a dot may also stand for a dollar sign.
func isCalled(c *core.Class, dotted string) bool {
	name := c.Name.Get().String()
	if len(name) != len(dotted) {
		return false
	}
	for i := range len(name) {
		if name[i] != dotted[i] && (dotted[i] != '.' || name[i] != '/' && name[i] != '$') {
			return false
		}
	}
	return true
}

func (tr *tracer) print(c monitor.Change) {
	uptime := time.Duration(tr.Threads.Clock().Nanos() - tr.started)
	_, _ = fmt.Fprintf(tr.out, "[%.6fs] %s %s: %s -> %s %s\n", uptime.Seconds(), tr.describe(c.Object), c.Cause,
		tr.decode(c.From), tr.decode(c.To), tr.whereabouts(c.Thread))
}

// Untraced lists the names in [Config.Traced] that no locked or hashed object has had.
func (o *Observer) Untraced() (names []string) {
	for i := 0; o.tracer != nil && i < len(o.tracer.names); i++ {
		if !o.tracer.seen[i].Load() {
			names = append(names, o.tracer.names[i])
		}
	}
	return names
}

// describe names an object by its address, which holds until the next collection.
func (v *vmView) describe(obj core.Ref) string {
	return fmt.Sprintf("<0x%016x> (a %s)", v.memory.Object(obj), v.className(v.classOf(obj)))
}

// decode spells a mark word and its fields.
func (v *vmView) decode(mark heap.Mark) string {
	var fields []string
	add := func(format string, value any) { fields = append(fields, fmt.Sprintf(format, value)) }
	switch mark.State() {
	case heap.Biased:
		add("biased to %s", v.ownerOf(mark))
		add("epoch %d", mark.Epoch())
		add("age %d", mark.Age())
	case heap.Unlocked:
		fields = append(fields, "unlocked")
		if mark.Hash() != 0 {
			add("hash 0x%x", mark.Hash())
		}
		add("age %d", mark.Age())
	case heap.Light:
		add("lightweight, held by %s", v.ownerOf(mark))
	default:
		add("inflated, monitor %d", mark.Monitor())
	}
	return fmt.Sprintf("0x%x {%s}", uint64(mark), strings.Join(fields, ", "))
}

func (v *vmView) ownerOf(mark heap.Mark) string {
	if mark.Owner() == 0 {
		return "nobody"
	}
	if owner := v.Threads.Lookup(mark.Owner()); owner != nil {
		return v.title(owner)
	}
	return "an ended thread"
}
