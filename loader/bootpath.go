package loader

import (
	"errors"
	"io/fs"
	"os"

	"github.com/klauspost/compress/zip"
)

// pathEntry is a folder or jar that the boot loader searches. Other loaders read theirs from Java.
type pathEntry struct {
	path  string
	files fs.FS
	jar   *zip.ReadCloser
}

// AppendToBootPath has the boot loader look in a folder or jar for classes outside its modules. As on
// HotSpot, a path that is neither is ignored. It is called before any Java code runs.
func (l *Loader) AppendToBootPath(path string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		l.appended = append(l.appended, &pathEntry{path: path, files: os.DirFS(path)})
	} else if jar, err := zip.OpenReader(path); err == nil {
		l.appended = append(l.appended, &pathEntry{path: path, files: jar, jar: jar})
	}
}

// readAppended returns a class file and the entry that has it, or nil.
func (l *Loader) readAppended(name string) (data []byte, source string, err error) {
	for _, entry := range l.appended {
		data, err := fs.ReadFile(entry.files, name+".class")
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrInvalid) {
			return data, entry.path, err
		}
	}
	return nil, "", nil
}

// appendedSource returns the first entry that has a package's folder, or "".
func (l *Loader) appendedSource(pkg string) string {
	for _, entry := range l.appended {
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
