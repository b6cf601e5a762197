// Package cache keeps the files of the start-up cache. Each is the contents of an arena: its lasting
// metadata and the start of its code cache.
//
// Invariants:
//   - Only a folder and files that belong to the user, and that nobody else can write, are used.
//   - A file appears whole, by a rename, and never changes afterwards.
//   - No byte of a file is interpreted before its checksum has matched. That covers the file's key too.
//   - Any file may be deleted at any time.
package cache

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weft-jvm/weft/core"
)

const (
	// MaxFileSize bounds one file, and MaxSize all of them.
	MaxFileSize = 192 << 20
	MaxSize     = 512 << 20

	suffix = ".cache"
	// usePrecision is how far a file's time may lag behind its last use.
	usePrecision = time.Minute
)

// Key names a file by all that must be the same for it to be of use.
type Key string

// Folder is where one user's files are.
type Folder struct {
	root *os.Root
	// Limit is the size at which the files that have gone unused for longest are deleted.
	Limit int64
}

// Open makes the folder if need be.
func Open(path string) (*Folder, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	info, err := root.Stat(".")
	if err == nil && !isPrivate(info) {
		err = fmt.Errorf("%s belongs to another user, or others can write to it", path)
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return &Folder{root: root, Limit: MaxSize}, nil
}

// Close releases the folder.
func (f *Folder) Close() error { return f.root.Close() }

func isPrivate(info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}

// Identify describes a file well enough to tell that it has been replaced or changed, without reading it.
func Identify(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	s := info.Sys().(*syscall.Stat_t)
	return fmt.Sprint(s.Dev, s.Ino, s.Size, s.Mtim.Nano(), s.Ctim.Nano()), nil
}

func (k Key) fileName() string { return fmt.Sprintf("%016x%s", xxhash.Sum64String(string(k)), suffix) }

// Contents says how much an arena has been filled with.
type Contents struct {
	Metadata, Code uint64
	// First is the size that the first file of the same key had. Each later one was made from the one before.
	First uint64
}

// Size is the sum of both parts.
func (c Contents) Size() int { return int(c.Metadata + c.Code) }

type header struct {
	Contents
	Checksum uint64
}

const headerSize = 32

func checksum(key Key, c Contents, metadata, code []byte) uint64 {
	digest := xxhash.New()
	_, _ = fmt.Fprint(digest, key, c) // a digest never fails
	_, _ = digest.Write(metadata)
	_, _ = digest.Write(code)
	return digest.Sum64()
}

// ErrDamaged says that a file is not what was written under its key.
var ErrDamaged = errors.New("the file is damaged")

// Load returns a new arena with the contents of a file, for a heap that spans heapSize bytes. The file is read
// and not mapped: nearly every page is written to, and one copy costs less than a fault for each.
func (f *Folder) Load(key Key, heapSize int) (_ *core.Arena, _ Contents, err error) {
	file, err := f.root.OpenFile(key.fileName(), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe must not block
	if err != nil {
		return nil, Contents{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, Contents{}, err
	}
	var h header
	if !info.Mode().IsRegular() || !isPrivate(info) || binary.Read(file, binary.LittleEndian, &h) != nil ||
		h.Metadata > MaxFileSize || h.Code > MaxFileSize || int64(headerSize+h.Size()) != info.Size() {
		return nil, Contents{}, ErrDamaged
	}
	arena, err := core.NewArena(heapSize)
	if err != nil {
		return nil, Contents{}, err
	}
	metadata, code := arena.Contents(int(h.Metadata), int(h.Code))
	if _, err = io.ReadFull(file, metadata); err == nil {
		_, err = io.ReadFull(file, code)
	}
	if err != nil || checksum(key, h.Contents, metadata, code) != h.Checksum {
		return nil, Contents{}, errors.Join(ErrDamaged, arena.Close())
	}
	if now := time.Now(); now.Sub(info.ModTime()) > usePrecision {
		_ = f.root.Chtimes(key.fileName(), now, now) // if this fails, the file is only deleted sooner
	}
	arena.Resume()
	return arena, h.Contents, nil
}

// Store writes a file. It calls draft only once it knows that it can make one. first is zero for a key's first.
func (f *Folder) Store(key Key, first uint64, draft func() (*core.Draft, error)) (_ Contents, err error) {
	// No other process or VM has the same id and time.
	temporary := fmt.Sprintf("%d-%d%s", os.Getpid(), time.Now().UnixNano(), suffix)
	file, err := f.root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return Contents{}, err
	}
	contents, err := write(file, key, first, draft)
	if err = errors.Join(err, file.Close()); err == nil {
		err = f.root.Rename(temporary, key.fileName())
	}
	if err != nil {
		return Contents{}, errors.Join(err, f.root.Remove(temporary))
	}
	return contents, f.trim()
}

// write does not sync: a file that a crash has left incomplete fails its checksum.
func write(file io.Writer, key Key, first uint64, draft func() (*core.Draft, error)) (Contents, error) {
	d, err := draft()
	if err != nil {
		return Contents{}, err
	}
	metadata, code := d.Seal()
	c := Contents{Metadata: uint64(len(metadata)), Code: uint64(len(code)), First: first}
	if first == 0 {
		c.First = uint64(c.Size())
	}
	if c.Size() > MaxFileSize {
		return c, fmt.Errorf("%d MB is too much to keep", c.Size()>>20)
	}
	if err = binary.Write(file, binary.LittleEndian, header{c, checksum(key, c, metadata, code)}); err != nil {
		return c, err
	}
	if _, err = file.Write(metadata); err == nil {
		_, err = file.Write(code)
	}
	return c, err
}

// Remove deletes a file.
func (f *Folder) Remove(key Key) error { return f.root.Remove(key.fileName()) }

// trim keeps the files that were used last. What a killed process has left half written goes in its turn.
func (f *Folder) trim() error {
	entries, err := fs.ReadDir(f.root.FS(), ".")
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), suffix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	room := f.Limit
	for _, info := range files {
		if room -= info.Size(); room < 0 {
			_ = f.root.Remove(info.Name()) // another process may have been faster
		}
	}
	return err
}

// DefaultPath is the folder that the environment calls for, or "" if it names none.
func DefaultPath() string {
	path, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(path, "weft")
}
