package heap

import "github.com/weft-jvm/weft/core"

// role is what a collection does about a reference into some part of the heap. With it, one load tells a
// tracer all that it needs to know of the plan's layout.
type role uint8

// The roles. Their order matters: tracers test for "this or a later one".
const (
	// tenured objects stay where they are. So does null.
	tenured role = iota
	// destination receives the survivors of the collection that is under way.
	destination
	// tracked objects stay too, but their region remembers the cards that refer to them.
	tracked
	// sighted is tracked, and was watched until this collection found a reference to it.
	sighted
	// watched is a large array that dies unless this collection finds a reference to it.
	watched
	// condemned objects are old, and are evacuated by the collection that is under way.
	condemned
	// aged objects are young, and have survived a collection.
	aged
	// newborn objects lie in eden.
	newborn
)

// A granule is the part of the heap that has one role. No two spaces share one.
const granuleWords = 1 << GranuleShift

type roleTable [1 << (32 - GranuleShift)]role

func (t *roleTable) of(r core.Ref) role { return t[r>>GranuleShift] }

func (t *roleTable) assign(s space, to role) {
	for granule := s.start >> GranuleShift; granule<<GranuleShift < s.top; granule++ {
		t[granule] = to
	}
}
