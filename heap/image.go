package heap

import (
	"errors"
	"fmt"
	"slices"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
)

// ImageStart is the distance from the heap's base to the first object of an image.
const ImageStart = nullPage

// Image is the live objects of a heap as pointer-free data. Another heap, of any size and with any
// collector, takes it as its immortal space: see [Config.ImageSize].
type Image struct {
	// Objects is the heap's bytes from ImageStart on, in whole pages. No mark word has an age or an owner.
	Objects []byte
	// Tables holds an imageHeader, the interned strings' hash table and the map of the objects.
	Tables []byte
}

type imageHeader struct {
	internSlots, interned uint32
	// pending heads the references that the Reference Handler has yet to take.
	pending core.Ref
	_       uint32
}

// imageTables views Image.Tables in place.
type imageTables struct {
	header   *imageHeader
	interned []internEntry
	objects  objectMap
}

func tablesSize(objects, internSlots int) int {
	return core.SizeOf[imageHeader]() + internSlots*core.SizeOf[internEntry]() + (ImageStart+objects)/blockSize*(8+refSize)
}

func viewTables(tables []byte, objects int) (imageTables, error) {
	const alignment = 8
	if objects%core.PageSize != 0 || len(tables) < tablesSize(objects, 0) || core.AddrOf(&tables[0])%alignment != 0 {
		return imageTables{}, errors.New("the heap image's tables are truncated or misaligned")
	}
	at := core.AddrOf(&tables[0])
	header := core.At[imageHeader](at)
	slots := int(header.internSlots)
	if len(tables) != tablesSize(objects, slots) || slots&(slots-1) != 0 || 2*int(header.interned) > slots {
		return imageTables{}, errors.New("the heap image's tables do not match its objects")
	}
	at += core.Addr(core.SizeOf[imageHeader]())
	heads, blocks := at+core.Addr(slots*core.SizeOf[internEntry]()), (ImageStart+objects)/blockSize
	return imageTables{
		header: header, interned: core.SliceAt[internEntry](at, slots),
		objects: objectMap{core.SliceAt[uint64](heads, blocks), core.SliceAt[core.Ref](heads+core.Addr(8*blocks), blocks)},
	}, nil
}

// adoptImage makes the configured image, if there is one, the immortal space.
func (h *Heap) adoptImage() error {
	h.immortal = space{start: words(ImageStart), top: words(ImageStart + h.config.ImageSize)}
	if h.config.ImageSize == 0 {
		return nil
	}
	tables, err := viewTables(h.config.ImageTables, h.config.ImageSize)
	if err != nil {
		return err
	}
	h.immortalObjects = tables.objects
	h.interned.immortal = internSet{entries: tables.interned, count: int(tables.header.interned)}
	h.references.pending.Set(tables.header.pending)
	return nil
}

// Image collects the heap in full and returns what lives, the immortal space included. No object may be
// locked or waited on. t is as for [Heap.Collect].
func (h *Heap) Image(t *threads.Thread) (Image, error) {
	if h.config.Collector == G1 {
		return Image{}, errors.New("cannot make an image of the heap: G1 leaves gaps between its regions")
	}
	image, failure := Image{}, errors.New("the heap cannot be traced yet")
	if err := h.pause(t, "Heap Image", func(p pause) {
		p.compactFully()
		image, failure = p.image()
	}); err != nil {
		return Image{}, err
	}
	return image, failure
}

func (p pause) image() (_ Image, err error) {
	for t := range p.world.All() {
		if locks := t.Locks(); len(locks) > 0 {
			return Image{}, p.lockedError(locks[0].Object)
		}
	}
	all := p.immortal
	for _, s := range p.plan.tenured() {
		all.top = s.top
	}
	size := core.AlignUp(all.used(), core.PageSize)
	interned := p.interned.merged()
	// The views that fill the image must not point into Go's heap.
	scratch, err := core.Map(size + tablesSize(size, len(interned.entries)))
	if err != nil {
		return Image{}, err
	}
	defer func() { err = errors.Join(err, scratch.Unmap()) }()
	image := Image{Objects: scratch.Bytes()[:size], Tables: scratch.Bytes()[size:]}
	*core.At[imageHeader](core.AddrOf(&image.Tables[0])) = imageHeader{
		internSlots: uint32(len(interned.entries)), interned: uint32(interned.count), pending: p.references.pending.Ref(),
	}
	tables, err := viewTables(image.Tables, size)
	if err != nil {
		return Image{}, err
	}
	copy(tables.interned, interned.entries)
	copy(image.Objects, core.SliceAt[byte](p.Object(all.start), all.used()))

	for object := range (Snapshot{p}).Objects() {
		mark := markAt(p.Memory, object)
		switch mark.State() {
		case Unlocked:
			mark = mark.WithAge(0)
		case Biased:
			mark = Mark(p.ClassOf(object).Prototype.Load())
		default:
			return Image{}, p.lockedError(object)
		}
		*core.At[Mark](core.AddrOf(&image.Objects[bytesIn(object-all.start)])) = mark
		tables.objects.add(object, words(SizeOf(p.Memory, object)), false)
	}
	return Image{slices.Clone(image.Objects), slices.Clone(image.Tables)}, nil
}

func (h *Heap) lockedError(object core.Ref) error {
	return fmt.Errorf("cannot make an image of the heap: a %s is locked or waited on", javaName(h.ClassOf(object)))
}
