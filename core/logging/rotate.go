package logging

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

// rotatingFile is a log file that becomes PATH.N when it is full, replacing the oldest such archive.
// What an earlier run left is archived too.
type rotatingFile struct {
	*os.File
	count, limit, size int
	next               int
}

func openRotating(path string, count, limit int) (*rotatingFile, error) {
	f := &rotatingFile{count: count, limit: limit}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		f.count = 0 // a device, a pipe or a link must stay where it is
	}
	var oldest time.Time
	for i := range f.count {
		info, err := os.Stat(f.archive(path, i))
		if err != nil {
			f.next = i
			break
		}
		if i == 0 || info.ModTime().Before(oldest) {
			f.next, oldest = i, info.ModTime()
		}
	}
	return f, f.begin(path)
}

func (f *rotatingFile) archive(path string, i int) string {
	return fmt.Sprintf("%s.%0*d", path, len(strconv.Itoa(f.count-1)), i)
}

// begin archives what is at path, and starts a new file there. If that fails, the old one stays open.
func (f *rotatingFile) begin(path string) error {
	if f.count > 0 && os.Rename(path, f.archive(path, f.next)) == nil {
		f.next = (f.next + 1) % f.count
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	if f.File != nil {
		_ = f.Close()
	}
	f.File, f.size = file, 0
	return nil
}

func (f *rotatingFile) Write(line []byte) (int, error) {
	n, err := f.File.Write(line)
	if f.size += n; err == nil && f.count > 0 && f.limit > 0 && f.size >= f.limit {
		err = f.begin(f.Name())
	}
	return n, err
}
