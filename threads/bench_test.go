package threads

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// newTunedRegistry sets GOMAXPROCS as the weft command does.
func newTunedRegistry(b *testing.B) *Registry {
	before := runtime.GOMAXPROCS(runtime.NumCPU() + 2)
	b.Cleanup(func() { runtime.GOMAXPROCS(before) })
	return newRegistry(b, Config{})
}

func spinForEver(self *Thread) {
	for self.Poll() == nil {
	}
}

func BenchmarkHandOffPair(b *testing.B) { passRound(b, newTunedRegistry(b), 2, b.N/2) }

func BenchmarkHandOffRing(b *testing.B) { passRound(b, newTunedRegistry(b), 500, b.N/500) }

func BenchmarkStartAndEnd(b *testing.B) {
	r := newTunedRegistry(b)
	self := newThread(b, r)
	r.Run(self, func() {
		for b.Loop() {
			r.Start(newThread(b, r), self.Unpark)
			_ = self.Park(Never)
		}
	})
}

func BenchmarkHandshakeWithRunningThread(b *testing.B) {
	r := newTunedRegistry(b)
	target, self := spawn(b, r, spinForEver), newThread(b, r)
	r.Run(self, func() {
		for b.Loop() {
			r.Handshake(self, target, func() {})
		}
	})
}

func BenchmarkSafepointBesideParkedThreads(b *testing.B) {
	r := newTunedRegistry(b)
	for range 10_000 {
		spawn(b, r, func(self *Thread) { _ = self.Park(Never) })
	}
	spawn(b, r, spinForEver)
	self := newThread(b, r)
	r.Run(self, func() {
		for b.Loop() {
			r.StopTheWorld(self, "benchmark", func(*World) {})
		}
	})
}

func BenchmarkSleepBesideBusyThreads(b *testing.B) {
	r := newTunedRegistry(b)
	for range 16 {
		spawn(b, r, spinForEver)
	}
	var took []time.Duration
	self := newThread(b, r)
	r.Run(self, func() {
		for b.Loop() {
			start := time.Now()
			require.NoError(b, self.Sleep(time.Millisecond))
			took = append(took, time.Since(start))
		}
	})
	slices.Sort(took)
	b.ReportMetric(float64(took[len(took)/2]), "median-ns")
}

func residentBytes(b *testing.B) int {
	statm, err := os.ReadFile("/proc/self/statm")
	require.NoError(b, err)
	var size, resident int
	_, err = fmt.Sscan(string(statm), &size, &resident)
	require.NoError(b, err)
	return resident * os.Getpagesize()
}

func BenchmarkParkedThread(b *testing.B) {
	r, before := newTunedRegistry(b), residentBytes(b)
	var last *Thread
	for b.Loop() {
		last = spawn(b, r, func(self *Thread) { _ = self.Park(Never) })
	}
	eventually(b, isSuspended(last))
	b.ReportMetric(float64(residentBytes(b)-before)/float64(b.N), "resident-B/op")
}
