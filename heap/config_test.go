package heap

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDefaultSizes(t *testing.T) {
	for _, test := range []struct {
		given                 Config
		memory                int
		initial, max          int
		leastYoung, mostYoung int
	}{
		{Config{}, 16 * gb, 256 * mb, 4 * gb, defaultMinYoung, defaultMaxYoung},
		{Config{}, 192 * mb, 8 * mb, 96 * mb, defaultMinYoung, 32 * mb},
		{Config{}, 1024 * gb, 16 * gb, defaultMaxCeiling, defaultMinYoung, defaultMaxYoung},
		{Config{MaxSize: 24 * mb}, 16 * gb, 24 * mb, 24 * mb, 8 * mb, 8 * mb},
		{Config{InitialSize: 6 * gb}, 16 * gb, 6 * gb, 6 * gb, defaultMinYoung, defaultMaxYoung},
		{Config{YoungSize: 2 * mb}, 1 * gb, 16 * mb, 256 * mb, 2 * mb, 2 * mb},
		{Config{MinYoungSize: 200 * mb}, 1 * gb, 16 * mb, 256 * mb, 200 * mb, 200 * mb},
	} {
		c, err := test.given.withDefaults(test.memory)
		require.NoError(t, err)
		assert.Equal(t, []int{test.initial, test.max, test.leastYoung, test.mostYoung},
			[]int{c.InitialSize, c.MaxSize, c.MinYoungSize, c.MaxYoungSize})
		again, err := c.WithDefaults()
		require.NoError(t, err)
		assert.Equal(t, c, again)
	}
	c, err := Config{}.WithDefaults()
	require.NoError(t, err)
	assert.Greater(t, c.Span(), c.MaxSize)
}

func TestBadSizesAreRefused(t *testing.T) {
	for want, c := range map[string]Config{
		"initial heap size set to a larger value than the maximum heap size: 2G is above 1G": {InitialSize: 2 * gb, MaxSize: gb},

		"too small maximum heap: 1000 is below 2M": {MaxSize: 1000},
		"too small initial heap: 4K":               {InitialSize: 4 * kb},
		"too small young generation":               {YoungSize: kb},
		"than the maximum heap size: 65M":          {YoungSize: 65 * mb, MaxSize: 64 * mb},
		"than the maximum young generation size":   {MinYoungSize: 2 * mb, MaxYoungSize: mb},
		"than the reach of 32-bit references":      {MaxSize: 40 * gb},
		"32-bit references leave beside the heap":  {MaxSize: 30 * gb, YoungSize: 4 * gb},
		"negative": {CollectEvery: -1},
	} {
		_, err := c.withDefaults(16 * gb)
		assert.ErrorContains(t, err, want)
	}
}

func TestCgroupLimit(t *testing.T) {
	for want, files := range map[int]map[string]string{
		9000: {},
		4096: {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "4096\n"},
		2048: {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "2048\n"},
		1024: {
			"proc/self/cgroup":                           "5:cpu:/x\n4:blkio,memory:/docker/1\n",
			"sys/fs/cgroup/x/memory.max":                 "1\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "1024\n",
		},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		assert.Equal(t, want, cgroupLimit(root, 9000))
	}
}
