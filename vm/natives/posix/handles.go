package posix

import (
	"sync"

	"github.com/weft-jvm/weft/core"
)

// Handles hands out the longs in which Java expects a pointer to a C structure. None is zero or is
// used twice. The zero value is ready.
type Handles[T any] struct {
	lock   sync.Mutex
	last   int64
	values map[int64]*T
}

// Add returns a handle for a value.
func (h *Handles[T]) Add(value *T) int64 {
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.values == nil {
		h.values = map[int64]*T{}
	}
	h.last++
	h.values[h.last] = value
	return h.last
}

// Get returns a handle's value, or throws InternalError.
func (h *Handles[T]) Get(handle int64) (*T, error) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if value := h.values[handle]; value != nil {
		return value, nil
	}
	return nil, core.InternalError.Errorf("the native handle %d is not open", handle)
}

// Take is Get for the last time.
func (h *Handles[T]) Take(handle int64) (*T, error) {
	value, err := h.Get(handle)
	h.lock.Lock()
	defer h.lock.Unlock()
	delete(h.values, handle)
	return value, err
}
