package loader

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/internal/classwriter"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// fixture is a bootstrapped loader with no interpreter. Its heap never collects.
type fixture struct {
	*Loader
	registry *threads.Registry
	main     *threads.Thread
	// run stands in for the code of a method.
	run func(t *threads.Thread, m *core.Method) error
}

func newFixture(t testing.TB) *fixture {
	installed, err := jdk.Find()
	require.NoError(t, err)
	config, err := heap.Config{MaxSize: 256 << 20}.WithDefaults()
	require.NoError(t, err)
	arena, err := core.NewArena(config.Span())
	require.NoError(t, err)
	f := &fixture{registry: threads.NewRegistry(threads.Config{Cores: 4})}
	h, err := heap.New(arena, f.registry, config)
	require.NoError(t, err)
	f.Loader, err = New(arena, h, monitor.New(h, f.registry, monitor.Config{}), installed)
	require.NoError(t, err)
	f.SetInvoker(f)
	f.main, err = f.registry.NewThread(0, true)
	require.NoError(t, err)
	f.registry.Attach(f.main)
	t.Cleanup(func() {
		f.registry.Detach(f.main)
		f.registry.Close()
		require.NoError(t, errors.Join(f.Close(), arena.Close()))
	})
	require.NoError(t, f.Bootstrap(f.main))
	return f
}

func (f *fixture) Invoke(t *threads.Thread, m *core.Method, _ ...core.Slot) (core.Slot, error) {
	return 0, f.run(t, m)
}

// Throwable makes no objects, so the loader passes each exception on as the Go error that it was.
func (f *fixture) Throwable(_ *threads.Thread, err error) (core.Handle, error) {
	return core.Handle{}, err
}

func (f *fixture) mustDefine(t require.TestingT, c *classwriter.Class) *core.Class {
	defined, err := f.Define(f.main, Definition{Loader: &f.boot, Bytes: c.Bytes()})
	require.NoError(t, err)
	return defined
}

func (f *fixture) mustLoad(t require.TestingT, name string) *core.Class {
	c, err := f.BootClass(f.main, name)
	require.NoError(t, err)
	return c
}

func (f *fixture) inParallel(t *testing.T, n int, body func(*threads.Thread, int)) {
	for i := range n {
		thread, err := f.registry.NewThread(0, false)
		require.NoError(t, err)
		f.registry.Start(thread, func() { body(thread, i) })
	}
	require.NoError(t, f.registry.AwaitNonDaemons(f.main))
}

const anInterface = core.AccPublic | core.AccInterface | core.AccAbstract

// withVersion returns a class file with another major version.
func withVersion(file []byte, major byte) []byte {
	file[7] = major
	return file
}
