package foreign

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// StandIn is a shared library that has no code of its own, and exports the addresses of callbacks.
type StandIn struct {
	// Name is that by which other libraries need it, and Version that of all its symbols.
	Name, Version string
	Functions     map[string]core.Addr
}

// Load makes the library's name and symbols known to all that are opened later. It lasts as long as the process.
func (s StandIn) Load() error {
	fd, err := unix.MemfdCreate(s.Name, unix.MFD_CLOEXEC)
	if err != nil {
		return os.NewSyscallError("memfd_create", err)
	}
	file := os.NewFile(uintptr(fd), s.Name)
	defer func() { _ = file.Close() }()
	if _, err = file.Write(s.image()); err == nil {
		// The loader remembers the path. The dot keeps it from matching a later file of the same number.
		_, err = open(fmt.Sprintf("/proc/self/fd/./%d", fd), true)
	}
	return err
}

// versionDefinition is an Elf64_Verdef and its one Elf64_Verdaux.
type versionDefinition struct {
	Format, Flags, Index, Names uint16
	Hash, NamesAt, Next         uint32
	Name, NextName              uint32
}

// image lays the library out as one segment, in which an address is an offset in the file.
func (s StandIn) image() []byte {
	const baseVersion, ownVersion = 1, 2
	text := []byte{0}
	addText := func(name string) uint32 {
		defer func() { text = append(append(text, name...), 0) }()
		return uint32(len(text))
	}
	// The hash table has one bucket, whose chain runs through all the symbols from the last.
	count := uint32(len(s.Functions))
	symbols, versions, hashTable := []elf.Sym64{{}}, []uint16{0}, []uint32{1, count + 1, count, 0}
	for i, name := range slices.Sorted(maps.Keys(s.Functions)) {
		symbols = append(symbols, elf.Sym64{
			Name: addText(name), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Shndx: uint16(elf.SHN_ABS), Value: uint64(s.Functions[name]),
		})
		versions, hashTable = append(versions, ownVersion), append(hashTable, uint32(i))
	}
	name, size := addText(s.Name), uint32(binary.Size(versionDefinition{}))
	definitions := []versionDefinition{
		{Format: 1, Flags: uint16(elf.VER_FLG_BASE), Index: baseVersion, Names: 1, Hash: elfHash(s.Name), NamesAt: size - 8, Next: size, Name: name},
		{Format: 1, Index: ownVersion, Names: 1, Hash: elfHash(s.Version), NamesAt: size - 8, Name: addText(s.Version)},
	}

	var segments [3]elf.Prog64
	headerSize := binary.Size(elf.Header64{})
	file := make([]byte, headerSize+binary.Size(segments))
	add := func(table any) uint64 {
		file = append(file, make([]byte, -len(file)&7)...)
		defer func() { file, _ = binary.Append(file, binary.LittleEndian, table) }() // each has a fixed size
		return uint64(len(file))
	}
	entry := func(tag elf.DynTag, value uint64) elf.Dyn64 { return elf.Dyn64{Tag: int64(tag), Val: value} }
	dynamic := add([]elf.Dyn64{
		entry(elf.DT_SONAME, uint64(name)), entry(elf.DT_STRTAB, add(text)), entry(elf.DT_STRSZ, uint64(len(text))),
		entry(elf.DT_SYMTAB, add(symbols)), entry(elf.DT_SYMENT, elf.Sym64Size), entry(elf.DT_HASH, add(hashTable)),
		entry(elf.DT_VERSYM, add(versions)), entry(elf.DT_VERDEF, add(definitions)), entry(elf.DT_VERDEFNUM, uint64(len(definitions))),
		entry(elf.DT_NULL, 0),
	})
	segment := func(kind elf.ProgType, start, end uint64) elf.Prog64 {
		return elf.Prog64{Type: uint32(kind), Flags: uint32(elf.PF_R | elf.PF_W), Off: start, Vaddr: start, Filesz: end - start, Memsz: end - start, Align: core.PageSize}
	}
	// Without the last, the loader would make every stack executable.
	end := uint64(len(file))
	segments = [...]elf.Prog64{segment(elf.PT_LOAD, 0, end), segment(elf.PT_DYNAMIC, dynamic, end), segment(elf.PT_GNU_STACK, 0, 0)}
	header := elf.Header64{
		Ident: [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_DYN), Machine: uint16(elf.EM_X86_64), Version: uint32(elf.EV_CURRENT),
		Phoff: uint64(headerSize), Ehsize: uint16(headerSize), Phentsize: uint16(binary.Size(segments[0])), Phnum: uint16(len(segments)),
	}
	_, _ = binary.Encode(file, binary.LittleEndian, header)
	_, _ = binary.Encode(file[headerSize:], binary.LittleEndian, segments)
	return file
}

// elfHash is the hash function of the System V ABI.
func elfHash(name string) (h uint32) {
	for _, b := range []byte(name) {
		h = h<<4 + uint32(b)
		h = (h ^ h>>24&0xf0) & 0x0fffffff
	}
	return h
}
