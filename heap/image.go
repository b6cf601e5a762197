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
	// Tables holds an imageHeader, the interned strings' hash table and the object that starts each card.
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
	starts   []core.Ref
}

func tablesSize(objects, internSlots int) int {
	return core.SizeOf[imageHeader]() + internSlots*core.SizeOf[internEntry]() + (ImageStart+objects)>>core.CardShift*refSize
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
	return imageTables{
		header: header, interned: core.SliceAt[internEntry](at, slots),
		starts: core.SliceAt[core.Ref](at+core.Addr(slots*core.SizeOf[internEntry]()), (ImageStart+objects)>>core.CardShift),
	}, nil
}

// adoptImage makes the configured image, if there is one, the immortal space.
func (h *Heap) adoptImage() error {
	h.immortal.space = space{start: words(ImageStart), top: words(ImageStart + h.config.ImageSize)}
	if h.config.ImageSize == 0 {
		return nil
	}
	tables, err := viewTables(h.config.ImageTables, h.config.ImageSize)
	if err != nil {
		return err
	}
	h.immortal.starts = tables.starts
	h.interned.immortal = internSet{entries: tables.interned, count: int(tables.header.interned)}
	h.references.pending.Set(tables.header.pending)
	return nil
}

// Image collects the heap in full and returns what lives, the immortal space included. No object may be
// locked or waited on. t is as for [Heap.Collect].
func (h *Heap) Image(t *threads.Thread) (Image, error) {
	image, failure := Image{}, errors.New("the heap cannot be traced yet")
	if err := h.pause(t, "Heap Image", func(p pause) {
		p.full(keepRecentSoft, 0)
		image, failure = p.image()
	}); err != nil {
		return Image{}, err
	}
	return image, failure
}

func (p pause) image() (Image, error) {
	for t := range p.world.All() {
		if locks := t.Locks(); len(locks) > 0 {
			return Image{}, p.lockedError(locks[0].Object)
		}
	}
	all := space{start: p.immortal.start, top: p.old.top}
	size := core.AlignUp(all.used(), core.PageSize)
	interned := p.interned.merged()
	image := Image{Objects: make([]byte, size), Tables: make([]byte, tablesSize(size, len(interned.entries)))}
	*core.At[imageHeader](core.AddrOf(&image.Tables[0])) = imageHeader{
		internSlots: uint32(len(interned.entries)), interned: uint32(interned.count), pending: p.references.pending.Ref(),
	}
	tables, err := viewTables(image.Tables, size)
	if err != nil {
		return Image{}, err
	}
	copy(tables.interned, interned.entries)
	copy(image.Objects, core.SliceAt[byte](p.Object(all.start), all.used()))

	copied := oldSpace{space: space{start: all.start, top: all.start}, starts: tables.starts}
	add := func(mark Mark, n core.Ref) {
		*core.At[Mark](core.AddrOf(&image.Objects[bytesIn(copied.claim(n)-all.start)])) = mark
	}
	for copied.top < all.top {
		object := copied.top
		switch mark := markAt(p.Memory, object); {
		case mark.isFiller():
			add(mark, mark.fillerWords())
		case mark.State() == Unlocked:
			add(mark.WithAge(0), words(SizeOf(p.Memory, object)))
		case mark.State() == Biased:
			add(Mark(p.ClassOf(object).Prototype.Load()), words(SizeOf(p.Memory, object)))
		default:
			return Image{}, p.lockedError(object)
		}
	}
	if rest := words(size - all.used()); rest > 0 {
		add(fillerMark(rest), rest)
	}
	return image, nil
}

func (h *Heap) lockedError(object core.Ref) error {
	return fmt.Errorf("cannot make an image of the heap: a %s is locked or waited on", javaName(h.ClassOf(object)))
}

// writtenCard marks a card of the immortal space that has been stored into, but holds nothing young. Only
// such cards and the dirty ones can lead out of the space.
const writtenCard = 2

// visitImmortal visits, once each, the immortal objects that may refer to mortal ones.
func (h *Heap) visitImmortal(visit func(object core.Ref, c *core.Class)) {
	cards := cardTable(h.Memory)[:h.immortal.top>>cardRefShift]
	for object := h.immortal.start; object < h.immortal.top; {
		clean := slices.IndexFunc(cards[object>>cardRefShift:], func(card byte) bool { return card != 0 })
		if clean < 0 {
			return
		}
		card := object>>cardRefShift + core.Ref(clean)
		for object = max(object, h.immortal.starts[card]); object < (card+1)<<cardRefShift; object += wordsOf(h.Memory, object) {
			if !markAt(h.Memory, object).isFiller() {
				visit(object, h.ClassOf(object))
			}
		}
	}
}
