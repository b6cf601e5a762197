package locks

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// File is where the report goes. It is not safe for concurrent use.
type File struct {
	file           *os.File
	isPage, isDisk bool
}

// Create opens the file before the program runs, so that a bad path costs no run. A name that ends in
// .html or .htm gets the page, and any other the JSON.
func Create(path string) (*File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, fmt.Errorf("--lock-report: %w", err)
	}
	extension := strings.ToLower(filepath.Ext(path))
	f := &File{file: file, isPage: extension == ".html" || extension == ".htm"}
	// /dev/stdout may lead to a file that holds the program's output too.
	info, err := file.Stat()
	f.isDisk = err == nil && info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/std") && !strings.HasPrefix(path, "/dev/fd/")
	return f, f.replace(nil)
}

// CanRewrite reports whether a later report takes the place of an earlier one, as it cannot in a pipe.
func (f *File) CanRewrite() bool { return f.isDisk }

// Write puts a report into the file.
func (f *File) Write(r *Report) error {
	var text bytes.Buffer
	write := r.WriteJSON
	if f.isPage {
		write = r.WriteHTML
	}
	if err := write(&text); err != nil {
		return err
	}
	return f.replace(text.Bytes())
}

func (f *File) replace(contents []byte) (err error) {
	if f.isDisk {
		err = f.file.Truncate(0)
	}
	if err == nil && len(contents) > 0 {
		_, err = f.file.Write(contents)
	}
	if err != nil {
		return fmt.Errorf("--lock-report: %w", err)
	}
	return nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }
