package native

import (
	"fmt"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
)

// ThreadName names a java.lang.Thread in a report. A virtual thread seldom has a name, and then goes by its id.
func (p *Parts) ThreadName(thread core.Ref) string {
	class := p.Arena.ClassOf(thread)
	isVirtual := class.Name.Get().String() == "java/lang/ThreadBuilders$BoundVirtualThread"
	for !class.Loader().IsBoot() || class.Name.Get().String() != "java/lang/Thread" {
		class = class.Super.Get()
	}
	var name string
	if text := p.Heap.LoadRef(thread, int64(loader.FindField(class, "name").Offset)); text != core.Null {
		name = p.Loader.GoString(text)
	}
	if name == "" && isVirtual {
		return fmt.Sprint("virtual #", p.Heap.Load(thread, int64(loader.FindField(class, "tid").Offset), core.Long).Long())
	}
	return name
}
