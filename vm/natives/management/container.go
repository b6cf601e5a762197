package management

import (
	"io/fs"
	"slices"
	"strings"
)

// mountsCgroupsReadOnly reports whether there are cgroup file systems and none of them can be written,
// which is how container engines mount them.
func mountsCgroupsReadOnly(root fs.FS) (readOnly bool) {
	const fileSystem, options = 2, 3
	mounts, _ := fs.ReadFile(root, "proc/self/mounts") // without it there is no cgroup to tell of
	for line := range strings.Lines(string(mounts)) {
		if columns := strings.Fields(line); len(columns) > options && strings.HasPrefix(columns[fileSystem], "cgroup") {
			if readOnly = slices.Contains(strings.Split(columns[options], ","), "ro"); !readOnly {
				break
			}
		}
	}
	return readOnly
}
