package vm

import (
	"encoding/binary"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/classfile"
	"github.com/weft-jvm/weft/vm/native"
)

// hosted has the Go values that Java objects stand for: errors, and the functions that implement an interface. Such an
// object is of a shell class, whose one field is its key here.
type hosted struct {
	errorClass *core.Class

	lock    sync.Mutex
	values  map[hostedKey]hostedValue
	lastKey hostedKey
	// sweepAt is the number of values at which those of dead objects are next dropped.
	sweepAt int
}

type hostedKey int64

type hostedValue struct {
	value any
	// weak holds a WeakReference to the object.
	weak core.Root
}

func keyOffset(shell *core.Class) int64 { return int64(shell.Fields.All()[0].Offset) }

// host makes an instance of a shell class, and runs no constructor.
func (c *caller) host(shell *core.Class, value any) (core.Handle, error) {
	if err := c.Loader.Initialize(c.Thread, shell); err != nil {
		return core.Handle{}, err
	}
	object, err := c.Hold(c.Heap.NewObject(c.Thread, shell))
	if err != nil {
		return object, err
	}
	weak, err := c.jvm.calls.newWeakReference.New(c.Env, native.Arg(object))
	if err != nil {
		return object, err
	}
	h := &c.jvm.hosted
	h.lock.Lock()
	defer h.lock.Unlock()
	if len(h.values) >= h.sweepAt {
		live := map[hostedKey]hostedValue{}
		for key, v := range h.values {
			if c.jvm.calls.referent.GetIn(c.Env, c.Arena.Root(v.weak)) == core.Null {
				c.Arena.FreeRoot(v.weak)
			} else {
				live[key] = v
			}
		}
		h.values, h.sweepAt = live, 2*len(live)+16
	}
	h.lastKey++
	h.values[h.lastKey] = hostedValue{value, c.Arena.NewRoot(weak.Ref())}
	c.Heap.Store(object.Ref(), keyOffset(shell), core.Long, core.Slot(h.lastKey))
	return object, nil
}

// find gives nil for an object that Java has made or revived by itself.
func (h *hosted) find(e native.Env, object core.Handle) any {
	key := hostedKey(e.Heap.Load(object.Ref(), keyOffset(e.ClassOf(object)), core.Long))
	h.lock.Lock()
	defer h.lock.Unlock()
	return h.values[key].value
}

// shellClass writes a public final class that has the field for a key, and native methods like some others.
func shellClass(name, super, iface string, methods []*core.Method) []byte {
	var pool []byte
	order, entries := binary.BigEndian, uint16(0)
	words := func(to []byte, values ...uint16) []byte {
		for _, value := range values {
			to = order.AppendUint16(to, value)
		}
		return to
	}
	text := func(s string) uint16 {
		pool, entries = append(words(append(pool, byte(core.TagUtf8)), uint16(len(s))), s...), entries+1
		return entries
	}
	class := func(s string) uint16 {
		name := text(s)
		pool, entries = words(append(pool, byte(core.TagClass)), name), entries+1
		return entries
	}
	const noAttributes = 0
	body := words(nil, uint16(core.AccPublic|core.AccFinal|core.AccSynthetic), class(name), class(super))
	if iface == "" {
		body = words(body, 0)
	} else {
		body = words(body, 1, class(iface))
	}
	body = words(body, 1, uint16(core.AccPrivate|core.AccTransient), text("key"), text("J"), noAttributes, uint16(len(methods)))
	for _, m := range methods {
		body = words(body, uint16(core.AccPublic|core.AccNative), text(m.Name.Get().String()), text(m.Descriptor.Get().String()), noAttributes)
	}
	return append(append(words(nil, 0xcafe, 0xbabe, 0, classfile.Java8, entries+1), pool...), words(body, noAttributes)...)
}
