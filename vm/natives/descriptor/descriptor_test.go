package descriptor

import (
	"bytes"
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/threads"
)

type fixture struct {
	*testing.T
	*Table
	threads       *threads.Registry
	stdin, stdout *os.File // the far ends
}

func newFixture(t *testing.T) *fixture {
	in, feed, err := os.Pipe()
	require.NoError(t, err)
	drain, out, err := os.Pipe()
	require.NoError(t, err)
	f := &fixture{t, NewTable([...]*os.File{in, out, out}), threads.NewRegistry(threads.Config{Cores: 2}), feed, drain}
	t.Cleanup(func() {
		f.threads.Close()
		f.Close()
		for _, file := range []*os.File{in, feed, drain, out} {
			assert.NoError(t, file.Close(), "the table must leave standard streams open")
		}
	})
	return f
}

func (f *fixture) pair() (*Descriptor, *Descriptor) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0)
	require.NoError(f, err)
	return f.Add(fds[0], Socket), f.Add(fds[1], Socket)
}

type result struct {
	n   int
	err error
}

// start runs body as a Java thread; join waits for its result.
func (f *fixture) start(body func(*threads.Thread) (int, error)) (thread *threads.Thread, join func() result) {
	thread, err := f.threads.NewThread(0, true)
	require.NoError(f, err)
	done := make(chan result, 1)
	f.threads.Start(thread, func() {
		n, err := body(thread)
		done <- result{n, err}
	})
	return thread, func() result { return <-done }
}

func (f *fixture) run(body func(*threads.Thread) (int, error)) result {
	_, join := f.start(body)
	return join()
}

func (f *fixture) awaitWaiter(d *Descriptor) {
	require.Eventually(f, func() bool {
		d.lock.Lock()
		defer d.lock.Unlock()
		return len(d.waiters) > 0
	}, time.Minute, time.Millisecond)
}

func reading(d *Descriptor) func(*threads.Thread) (int, error) {
	return func(t *threads.Thread) (int, error) { return d.Read(t, make([]byte, 16)) }
}

func writing(d *Descriptor, data []byte) func(*threads.Thread) (int, error) {
	return func(t *threads.Thread) (int, error) { return d.Write(t, data) }
}

func TestBlockingWriteSendsEverything(t *testing.T) {
	f := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		a, b := f.pair()
		data := bytes.Repeat([]byte("warp and weft"), rapid.IntRange(1, 60_000).Draw(t, "size"))
		buffer := make([]byte, rapid.IntRange(500, 100_000).Draw(t, "buffer"))
		var got []byte
		_, join := f.start(func(t *threads.Thread) (int, error) {
			for {
				n, err := b.Read(t, buffer)
				if n == 0 {
					return n, err
				}
				got = append(got, buffer[:n]...)
			}
		})
		require.Equal(t, result{n: len(data)}, f.run(writing(a, data)))
		require.NoError(t, a.Close())
		require.Equal(t, result{}, join())
		require.NoError(t, b.Close())
		require.True(t, bytes.Equal(data, got))
	})
}

func TestNonBlockingModeGivesEAGAIN(t *testing.T) {
	f := newFixture(t)
	a, _ := f.pair()
	a.SetBlocking(false)
	assert.Equal(t, unix.EAGAIN, f.run(reading(a)).err)
}

func TestPreCloseEndsWaitsAndKeepsTheNumber(t *testing.T) {
	f := newFixture(t)
	a, b := f.pair()
	_, joinReader := f.start(reading(a))
	f.awaitWaiter(a)
	require.NoError(t, a.PreClose())
	assert.Equal(t, unix.EINTR, joinReader().err)
	assert.Equal(t, result{}, f.run(reading(a)))
	assert.Equal(t, unix.EPIPE, f.run(writing(a, []byte{1})).err)
	assert.Equal(t, result{}, f.run(reading(b)), "the peer sees the end")
	assert.Equal(t, a.FD(), f.Get(a.Number()).FD())
}

func TestPreCloseNeverLosesARace(t *testing.T) {
	f := newFixture(t)
	for range 500 {
		a, b := f.pair()
		_, join := f.start(reading(a))
		require.NoError(t, a.PreClose())
		require.Contains(t, []result{{}, {err: unix.EINTR}}, join())
		require.NoError(t, a.Close())
		require.NoError(t, b.Close())
	}
}

func TestCloseLetsAWaitingReadFinish(t *testing.T) {
	f := newFixture(t)
	a, b := f.pair()
	_, join := f.start(reading(a))
	f.awaitWaiter(a)
	require.NoError(t, a.Close())
	assert.Equal(t, unix.EBADF, f.run(reading(f.Get(a.Number()))).err)
	assert.Equal(t, result{n: 3}, f.run(writing(b, []byte("end"))))
	assert.Equal(t, result{n: 3}, join())
	assert.Equal(t, result{}, f.run(reading(b)), "the last holder closes it")
}

func TestStandardInputWaitsCanBeEnded(t *testing.T) {
	f := newFixture(t)
	stdin := f.find(0)
	thread, join := f.start(reading(stdin))
	f.awaitWaiter(stdin)
	f.Signal(thread.ID)
	assert.Equal(t, unix.EINTR, join().err)

	thread, join = f.start(reading(stdin))
	f.awaitWaiter(stdin)
	thread.Abandon()
	assert.Equal(t, threads.ErrAbandoned, join().err)

	_, join = f.start(reading(stdin))
	f.awaitWaiter(stdin)
	_, err := f.stdin.WriteString("line\n")
	require.NoError(t, err)
	assert.Equal(t, result{n: 5}, join())
}

func TestStandardOutputIsTheVMsOwn(t *testing.T) {
	f := newFixture(t)
	f.run(writing(f.find(1), []byte("out")))
	require.NoError(t, f.find(1).PreClose())
	assert.Equal(t, unix.EPIPE, f.run(writing(f.find(1), []byte("lost"))).err)
	f.run(writing(f.find(2), []byte("err")))
	got := make([]byte, 6)
	_, err := io.ReadFull(f.stdout, got)
	require.NoError(t, err)
	assert.Equal(t, "outerr", string(got))
}

func TestPoll(t *testing.T) {
	f := newFixture(t)
	a, _ := f.pair()
	c, d := f.pair()
	requests := []unix.PollFd{{Fd: a.Number(), Events: unix.POLLIN}, {Fd: c.Number(), Events: unix.POLLIN}}
	polling := func(timeout time.Duration) func(*threads.Thread) (int, error) {
		return func(t *threads.Thread) (int, error) { return f.Poll(t, requests, timeout) }
	}
	assert.Equal(t, result{}, f.run(polling(time.Millisecond)))
	_, join := f.start(polling(-1))
	f.awaitWaiter(c)
	f.run(writing(d, []byte{1}))
	assert.Equal(t, result{n: 1}, join())
	assert.Equal(t, result{n: 1}, f.run(polling(-1)), "readiness is a level")
	assert.Equal(t, []int16{0, unix.POLLIN}, []int16{requests[0].Revents, requests[1].Revents})
	require.NoError(t, a.Close())
	assert.Equal(t, result{n: 2}, f.run(polling(0)))
	assert.EqualValues(t, unix.POLLNVAL, requests[0].Revents)
}

// exchange bounces a byte between the ends of many pairs, which keeps the poller in backlog.
func (f *fixture) exchange(pairs, rounds int) {
	var joins []func() result
	for range pairs {
		a, b := f.pair()
		f.run(writing(a, []byte{1}))
		for _, d := range []*Descriptor{a, b} {
			_, join := f.start(func(t *threads.Thread) (done int, err error) {
				for buffer := []byte{0}; done < rounds && err == nil; done++ {
					if _, err = d.Read(t, buffer); err == nil {
						_, err = d.Write(t, buffer)
					}
				}
				return done, err
			})
			joins = append(joins, join)
		}
	}
	for _, join := range joins {
		require.Equal(f, result{n: rounds}, join())
	}
}

func TestNoWakeIsLostUnderLoad(t *testing.T) {
	f := newFixture(t)
	for _, pairs := range []int{1, 3, 100} {
		f.exchange(pairs, 200)
	}
	assert.Zero(t, f.poller.Load().backlog.Load())
}

func TestWaitingAllocatesNothing(t *testing.T) {
	f := newFixture(t)
	const rounds = 5000
	assert.Less(t, testing.AllocsPerRun(1, func() { f.exchange(1, rounds) }), float64(rounds/10))
}
