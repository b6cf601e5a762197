package management

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
)

const (
	// unavailable is what OperatingSystemMXBean reports for a figure that the system does not give.
	unavailable = -1
	// tick is the unit of /proc/stat.
	tick = 10 * time.Millisecond
	// allCPUs names the line of /proc/stat that sums the others.
	allCPUs = "cpu"
)

// registerSystem binds OperatingSystemMXBean. The library itself narrows these figures to a container's.
func registerSystem(r *native.Registry) {
	r.Class("com/sun/management/internal/OperatingSystemImpl", bindSystem)
	r.Class("jdk/internal/platform/CgroupMetrics", func(c *native.Class) {
		c.Constant("isUseContainerSupport", core.BoolSlot(true))
		native.Func0(c.InSomeReleases(), "isContainerized0", func(native.Env) (bool, error) {
			available, err := heap.AvailableMemory()
			return err == nil && int64(available) < totalMemory() || mountsCgroupsReadOnly(os.DirFS("/")), nil
		})
		native.Func0(c.InSomeReleases(), "getTotalMemorySize0", func(native.Env) (int64, error) { return totalMemory(), nil })
		native.Func0(c.InSomeReleases(), "getTotalSwapSize0", func(native.Env) (int64, error) { return totalSwap(), nil })
	})
}

func bindSystem(c *native.Class) {
	c.Nothing("initialize0")
	for name, get := range map[string]func() int64{
		"getTotalMemorySize0":            totalMemory,
		"getTotalSwapSpaceSize0":         totalSwap,
		"getFreeMemorySize0":             func() int64 { return systemSize(func(s *unix.Sysinfo_t) uint64 { return s.Freeram }) },
		"getFreeSwapSpaceSize0":          func() int64 { return systemSize(func(s *unix.Sysinfo_t) uint64 { return s.Freeswap }) },
		"getCommittedVirtualMemorySize0": virtualSize,
		"getOpenFileDescriptorCount0":    openDescriptors,
		"getMaxFileDescriptorCount0":     descriptorLimit,
		"getProcessCpuTime0":             func() int64 { return int64(processTime()) },
		"getHostTotalCpuTicks0":          func() int64 { return int64(readCPUs()[allCPUs].total) },
	} {
		getter(c, name, func(native.Env) int64 { return get() })
	}
	for _, name := range []string{"getHostConfiguredCpuCount0", "getHostOnlineCpuCount0"} {
		getter(c, name, func(native.Env) int32 { return int32(len(readCPUs()) - 1) })
	}

	meter := loadMeter{last: map[string]cpuTimes{}}
	native.Func1(c, "getCpuLoad0", func(native.Env, core.Handle) (float64, error) { return meter.load(allCPUs, readCPUs()[allCPUs]), nil })
	native.Func2(c, "getSingleCpuLoad0", func(_ native.Env, _ core.Handle, n int32) (float64, error) {
		name := allCPUs + strconv.Itoa(int(n))
		return meter.load(name, readCPUs()[name]), nil
	})
	native.Func1(c, "getProcessCpuLoad0", func(native.Env, core.Handle) (float64, error) {
		return meter.load("process", cpuTimes{processTime(), readCPUs()[allCPUs].total}), nil
	})
}

func totalMemory() int64 { return systemSize(func(s *unix.Sysinfo_t) uint64 { return s.Totalram }) }

func totalSwap() int64 { return systemSize(func(s *unix.Sysinfo_t) uint64 { return s.Totalswap }) }

func systemSize(field func(*unix.Sysinfo_t) uint64) int64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return unavailable
	}
	return int64(field(&info)) * int64(info.Unit)
}

func virtualSize() int64 {
	sizes, _ := os.ReadFile("/proc/self/statm") // without it there is no number
	first, _, _ := strings.Cut(string(sizes), " ")
	pages, err := strconv.ParseInt(first, 10, 64)
	if err != nil {
		return unavailable
	}
	return pages * int64(os.Getpagesize())
}

func openDescriptors() int64 {
	open, _ := os.ReadDir("/proc/self/fd")
	return int64(len(open)) - 1 // the listing's own; that leaves unavailable if it failed
}

func descriptorLimit() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return unavailable
	}
	return int64(limit.Cur)
}

func processTime() time.Duration {
	var used unix.Timespec
	if unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) != nil {
		return unavailable
	}
	return time.Duration(used.Nano())
}

type cpuTimes struct{ busy, total time.Duration }

func readCPUs() map[string]cpuTimes {
	const idle, awaitingIO, counted = 3, 4, 8 // the later columns repeat time spent in guests
	table, _ := os.ReadFile("/proc/stat")     // without it every load is unavailable
	cpus := map[string]cpuTimes{}
	for line := range strings.Lines(string(table)) {
		columns := strings.Fields(line)
		if len(columns) <= counted || !strings.HasPrefix(columns[0], allCPUs) {
			continue
		}
		var times cpuTimes
		for i, column := range columns[1:][:counted] {
			ticks, _ := strconv.Atoi(column)
			if times.total += time.Duration(ticks) * tick; i != idle && i != awaitingIO {
				times.busy += time.Duration(ticks) * tick
			}
		}
		cpus[columns[0]] = times
	}
	return cpus
}

// loadMeter gives each load as the busy share of the time since it was last asked for.
type loadMeter struct {
	lock sync.Mutex
	last map[string]cpuTimes
}

func (m *loadMeter) load(of string, now cpuTimes) float64 {
	if now.total == 0 {
		return unavailable
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	before := m.last[of]
	if now.total == before.total {
		return 0
	}
	m.last[of] = now
	return min(float64(now.busy-before.busy)/float64(now.total-before.total), 1)
}
