package loader

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/klauspost/compress/zip"
)

// pathEntry is a folder or jar that the boot loader searches. Other loaders read theirs from Java.
type pathEntry struct {
	path  string
	files fs.FS
	jar   *zip.ReadCloser
}

// bootPath is safe for concurrent use, since an agent may add to it.
type bootPath struct {
	lock    sync.Mutex
	entries []*pathEntry
}

func (p *bootPath) all() []*pathEntry {
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.entries
}

func (l *Loader) appendEntry(entry *pathEntry) {
	p := &l.appended
	p.lock.Lock()
	defer p.lock.Unlock()
	p.entries = append(p.entries, entry)
	l.arena.OnRewind(func() {
		p.entries = slices.DeleteFunc(p.entries, func(other *pathEntry) bool { return other == entry })
		_ = entry.close() // it was only read
	})
}

// AppendToBootPath has the boot loader look in a folder or jar for classes outside its modules. As on
// HotSpot, a path that is neither is ignored.
func (l *Loader) AppendToBootPath(path string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		l.appendEntry(&pathEntry{path: path, files: os.DirFS(path)})
	} else if jar, err := zip.OpenReader(path); err == nil {
		l.appendEntry(&pathEntry{path: path, files: jar, jar: jar})
	}
}

// readAppended returns a class file and the entry that has it, or nil.
func (l *Loader) readAppended(name string) (data []byte, source string, err error) {
	for _, entry := range l.appended.all() {
		data, err := fs.ReadFile(entry.files, name+".class")
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid) {
			return data, entry.path, err
		}
	}
	return nil, "", nil
}

// appendedSource returns the first entry that has a package's folder, or "".
func (l *Loader) appendedSource(pkg string) string {
	for _, entry := range l.appended.all() {
		if _, err := fs.Stat(entry.files, pkg); err == nil {
			return entry.path
		}
	}
	return ""
}

func (e *pathEntry) close() error {
	if e.jar == nil {
		return nil
	}
	return e.jar.Close()
}
