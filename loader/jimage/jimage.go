// Package jimage reads lib/modules, the file in which a JDK keeps its class library.
//
//	| header | redirect | offsets | locations | strings | content |
//
// Redirect and offsets form a perfect hash from a resource's name to its location, a run of
// attributes that give the parts of the name and the place of the content.
//
// Invariant: no content of the file makes a function here panic or read outside it.
package jimage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"os"

	"golang.org/x/sys/unix"
)

const (
	magic        = 0xCAFEDADA
	majorVersion = 1
	headerSize   = 7 * 4
	hashFactor   = 0x01000193
)

// The attributes of a location.
const (
	attrEnd = iota
	attrModule
	attrParent
	attrBase
	attrExtension
	attrOffset
	attrPackedSize
	attrSize
	attrCount
)

// ErrNotFound says that the image has no resource of that name.
var ErrNotFound = errors.New("no such resource")

var errCorrupt = errors.New("the image is corrupt")

// Image is an open image. It is safe for concurrent use.
type Image struct {
	mapped                                         []byte
	redirect, offsets, locations, strings, content []byte
}

type location [attrCount]uint64

// Open maps an image file.
func Open(path string) (*Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() < headerSize {
		return nil, fmt.Errorf("%s: the image is truncated", path)
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("cannot map %s: %w", path, err)
	}
	image, err := Parse(data)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), unix.Munmap(data))
	}
	image.mapped = data
	return image, nil
}

// Parse reads an image that is already in memory.
func Parse(data []byte) (*Image, error) {
	if len(data) < headerSize || word(data, 0) != magic {
		return nil, errors.New("not a JDK image")
	}
	if version := word(data, 1); version>>16 != majorVersion {
		return nil, fmt.Errorf("unsupported image version %d.%d", version>>16, version&0xffff)
	}
	image, rest, slots := new(Image), data[headerSize:], int(word(data, 4))
	sizes := [...]int{4 * slots, 4 * slots, int(word(data, 5)), int(word(data, 6))}
	for i, section := range [...]*[]byte{&image.redirect, &image.offsets, &image.locations, &image.strings} {
		if sizes[i] > len(rest) {
			return nil, errors.New("the image is truncated")
		}
		*section, rest = rest[:sizes[i]], rest[sizes[i]:]
	}
	image.content = rest
	return image, nil
}

// Close unmaps the image. Nothing that Read returned may be used afterwards.
func (im *Image) Close() error {
	if im.mapped == nil {
		return nil
	}
	return unix.Munmap(im.mapped)
}

// Bytes views the whole file of an image that Open mapped.
func (im *Image) Bytes() []byte { return im.mapped }

// Read returns the resource /module/path+suffix, such as java.base, java/lang/Object and .class.
// The bytes must not be changed: unless the image is compressed they are the mapping itself.
func (im *Image) Read(module, path, suffix string) ([]byte, error) {
	var buffer [256]byte
	name := append(append(append(buffer[:0], '/'), module...), '/')
	name = append(append(name, path...), suffix...)
	found, ok := im.locate(name)
	if !ok {
		return nil, ErrNotFound
	}
	start, size := found[attrOffset], found[attrSize]
	if found[attrPackedSize] != 0 {
		size = found[attrPackedSize]
	}
	if limit := uint64(len(im.content)); start > limit || size > limit-start {
		return nil, fmt.Errorf("%s: %w", string(name), errCorrupt)
	}
	content := im.content[start : start+size : start+size]
	if found[attrPackedSize] == 0 {
		return content, nil
	}
	content, err := im.unpack(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", string(name), err)
	}
	return content, nil
}

// Names yields the full name of each resource, in no order.
func (im *Image) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for slot := range len(im.offsets) / 4 {
			found := im.locationAt(int(word(im.offsets, slot)))
			if !yield(string(im.appendName(nil, &found))) {
				return
			}
		}
	}
}

func (im *Image) locate(name []byte) (location, bool) {
	slots := len(im.redirect) / 4
	if slots == 0 {
		return location{}, false
	}
	slot := int(int32(word(im.redirect, hash(name, hashFactor)%slots)))
	switch {
	case slot > 0:
		slot = hash(name, uint32(slot)) % slots
	case slot == 0 || -1-slot >= slots:
		return location{}, false
	default:
		slot = -1 - slot
	}
	// An absent name can reach a slot too.
	found := im.locationAt(int(word(im.offsets, slot)))
	var buffer [256]byte
	return found, bytes.Equal(im.appendName(buffer[:0], &found), name)
}

func (im *Image) locationAt(at int) (found location) {
	for at < len(im.locations) {
		kind, end := im.locations[at]>>3, at+2+int(im.locations[at]&7)
		if kind == attrEnd || kind >= attrCount || end > len(im.locations) {
			break
		}
		for _, b := range im.locations[at+1 : end] {
			found[kind] = found[kind]<<8 | uint64(b)
		}
		at = end
	}
	return found
}

func (im *Image) appendName(name []byte, of *location) []byte {
	if module := im.stringAt(of[attrModule]); len(module) > 0 {
		name = append(append(append(name, '/'), module...), '/')
	}
	if parent := im.stringAt(of[attrParent]); len(parent) > 0 {
		name = append(append(name, parent...), '/')
	}
	name = append(name, im.stringAt(of[attrBase])...)
	if extension := im.stringAt(of[attrExtension]); len(extension) > 0 {
		name = append(append(name, '.'), extension...)
	}
	return name
}

func (im *Image) stringAt(offset uint64) []byte {
	if offset >= uint64(len(im.strings)) {
		return nil
	}
	text := im.strings[offset:]
	return text[:max(0, bytes.IndexByte(text, 0))]
}

func hash(name []byte, seed uint32) int {
	for _, b := range name {
		seed = seed*hashFactor ^ uint32(b)
	}
	return int(seed & 0x7fffffff)
}

func word(data []byte, i int) uint32 { return binary.NativeEndian.Uint32(data[4*i:]) }
