package jni

import (
	"math"

	"go.uber.org/atomic"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
)

// bufferAccess is found when it is first needed.
type bufferAccess struct{ atomic.Pointer[bufferLayout] }

type bufferLayout struct {
	direct            *core.Class
	address, capacity *core.Field
}

func newDirectByteBuffer(r request) (core.Slot, error) {
	capacity := int64(r.frame.Ints[2])
	if capacity < 0 || capacity > math.MaxInt32 {
		return 0, core.IllegalArgumentException.Errorf("JNI NewDirectByteBuffer passed a capacity that no buffer can have: (%d)", capacity)
	}
	return handleSlot(r.NewDirectBuffer(r.pointer(1), int32(capacity)))
}

// directBuffer returns the first argument, or null if that is no direct buffer.
func (r request) directBuffer() (core.Ref, *bufferLayout, error) {
	layout := r.rt.buffers.Load()
	if layout == nil {
		direct, err := r.Loader.BootClass(r.Thread, "sun/nio/ch/DirectBuffer")
		if err != nil {
			return core.Null, nil, err
		}
		buffer, err := r.Loader.BootClass(r.Thread, "java/nio/Buffer")
		if err != nil {
			return core.Null, nil, err
		}
		layout = &bufferLayout{direct, loader.FindField(buffer, "address"), loader.FindField(buffer, "capacity")}
		r.rt.buffers.Store(layout)
	}
	if object := r.ref(1); object != core.Null && r.Arena.ClassOf(object).IsSubtypeOf(layout.direct) {
		return object, layout, nil
	}
	return core.Null, nil, nil
}

func getDirectBufferAddress(r request) (core.Slot, error) {
	buffer, layout, err := r.directBuffer()
	if buffer == core.Null {
		return 0, err
	}
	return r.Heap.Load(buffer, int64(layout.address.Offset), core.Long), nil
}

func getDirectBufferCapacity(r request) (core.Slot, error) {
	buffer, layout, err := r.directBuffer()
	if buffer == core.Null {
		return core.LongSlot(-1), err
	}
	return r.Heap.Load(buffer, int64(layout.capacity.Offset), core.Int), nil
}
