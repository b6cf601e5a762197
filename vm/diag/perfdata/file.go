package perfdata

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// ErrTaken is the error of a place for the counters that belongs to somebody else.
var ErrTaken = errors.New("is not this process's to use")

// File is a process's file of counters.
//
// It is written and not mapped: a store to a mapped page can wait for the disk, where it would hold up
// Go's collector, and it is fatal once the file has been truncated.
type File struct {
	folder, file *os.File
	name         string
	size         int
}

// Create makes the file of a process, in the user's folder under shared.
func Create(shared, user string, pid int) (*File, error) {
	folder, err := openFolder(filepath.Join(shared, "hsperfdata_"+user))
	if err != nil {
		return nil, err
	}
	f := &File{folder: folder, name: strconv.Itoa(pid)}
	f.removeIfUnlocked(f.name) // left by an earlier process with this id
	if f.file, err = f.openLocked(f.name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL); err != nil {
		if errors.Is(err, unix.EEXIST) {
			err = fmt.Errorf("%s %w: another one holds it", filepath.Join(folder.Name(), f.name), ErrTaken)
		}
		return nil, errors.Join(err, folder.Close())
	}
	return f, nil
}

// openFolder checks the folder that it has opened and not the path, which another user could swap.
func openFolder(path string) (*os.File, error) {
	if err := os.Mkdir(path, 0o755); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", path, ErrTaken, errors.Unwrap(err))
	}
	var status unix.Stat_t
	if err = unix.Fstat(int(folder.Fd()), &status); err == nil && (int(status.Uid) != os.Geteuid() || status.Mode&0o022 != 0) {
		err = fmt.Errorf("%s %w: another user can write it", path, ErrTaken)
	}
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

func (f *File) openLocked(name string, mode int) (*os.File, error) {
	fd, err := unix.Openat(int(f.folder.Fd()), name, mode|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) && mode&unix.O_EXCL == 0 {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), name), nil
}

// removeIfUnlocked spares the file of a process in another pid namespace, whose id means nothing here.
func (f *File) removeIfUnlocked(name string) bool {
	file, err := f.openLocked(name, unix.O_RDONLY|unix.O_NONBLOCK)
	return err == nil && errors.Join(unix.Unlinkat(int(f.folder.Fd()), name, 0), file.Close()) == nil
}

// RemoveStale removes the files of the user's processes that have died, and returns their ids.
func (f *File) RemoveStale() (dead []int) {
	names, _ := f.folder.Readdirnames(0) // what cannot be listed is left for the next process
	for _, name := range names {
		pid, err := strconv.ParseInt(name, 10, 32)
		if err == nil && pid > 0 && errors.Is(unix.Kill(int(pid), 0), unix.ESRCH) && f.removeIfUnlocked(name) {
			dead = append(dead, int(pid))
		}
	}
	return dead
}

// spareRoom is for counters that appear after a tool has mapped the file.
const spareRoom = 16 << 10

// Write publishes a sample.
func (f *File) Write(s *Sheet) error {
	if _, err := f.file.WriteAt(s.data, 0); err != nil || len(s.data) <= f.size {
		return err
	}
	f.size = core.AlignUp(len(s.data)+spareRoom, os.Getpagesize()) // tools map nothing else
	return f.file.Truncate(int64(f.size))
}

// Close removes the file.
func (f *File) Close() error {
	return errors.Join(unix.Unlinkat(int(f.folder.Fd()), f.name, 0), f.file.Close(), f.folder.Close())
}
