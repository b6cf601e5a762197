package heap

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// AvailableMemory is the machine's memory or, if that is less, the limit of the process's cgroup.
func AvailableMemory() (int, error) {
	var info unix.Sysinfo_t
	if err := unix.Sysinfo(&info); err != nil {
		return 0, fmt.Errorf("cannot find the size of physical memory: %w", err)
	}
	return cgroupLimit(os.DirFS("/"), int(info.Totalram)*int(info.Unit)), nil
}

// cgroupLimit lowers limit to that of the process's cgroup and of its ancestors, in either version
// of the hierarchy. A file that is absent or says "max" sets none.
func cgroupLimit(root fs.FS, limit int) int {
	memberships, err := fs.ReadFile(root, "proc/self/cgroup")
	if err != nil {
		return limit
	}
	for line := range strings.Lines(string(memberships)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		mount, file := "sys/fs/cgroup", "memory.max"
		if slices.Contains(strings.Split(controllers, ","), "memory") {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if controllers != "" {
			continue
		}
		for group = path.Join("/", group); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if n, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && n > 0 {
				limit = min(limit, n)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
