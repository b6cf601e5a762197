package management

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestReadOnlyCgroupsMeanAContainer(t *testing.T) {
	for mounts, want := range map[string]bool{
		"/dev/sda1 / ext4 ro 0 0\n":                                                             false,
		"cgroup2 /sys/fs/cgroup cgroup2 rw,nosuid 0 0\n":                                        false,
		"overlay / overlay rw 0 0\ncgroup /sys/fs/cgroup cgroup2 ro,nosuid 0 0\n":               true,
		"cgroup /sys/fs/cgroup/cpu cgroup rw,cpu 0 0\ncgroup /sys/fs/cgroup/io cgroup ro 0 0\n": false,
	} {
		assert.Equal(t, want, mountsCgroupsReadOnly(fstest.MapFS{"proc/self/mounts": {Data: []byte(mounts)}}), mounts)
	}
}
