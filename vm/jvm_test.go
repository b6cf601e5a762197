package vm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/vm"
)

// patience only turns a hang into a failure.
const patience = 3 * time.Minute

// hosting is a JVM that has testdata/api/Host.java.
type hosting struct {
	*vm.JVM
	t    testing.TB
	host *vm.Class
}

func compileHost(t testing.TB) string {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/api/Host.java"))
	return classes
}

func open(t testing.TB, c vm.Config, classes string, options ...string) hosting {
	jvm, err := vm.Open(c, append(options, "-cp", classes)...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, jvm.Close()) })
	h := hosting{JVM: jvm, t: t}
	h.host = h.class("Host")
	return h
}

func (h hosting) class(name string) *vm.Class {
	class, err := h.Class(h.t.Context(), name)
	require.NoError(h.t, err)
	return class
}

func (h hosting) must(value any, err error) any {
	h.t.Helper()
	require.NoError(h.t, err)
	return value
}

func (h hosting) implement(iface, method string, function any) *vm.Object {
	return h.must(h.class(iface).Implement(h.t.Context(), vm.Methods{method: function})).(*vm.Object)
}

func failure(_ any, err error) error { return err }

func TestGoAPI(t *testing.T) {
	classes := compileHost(t)
	shared := open(t, vm.Config{CancelGrace: 200 * time.Millisecond}, classes, "-Xmx64m", "-Xmn2m")
	for name, test := range map[string]func(*testing.T, hosting){
		"values": testValues, "overloads": testOverloads, "fields": testFields, "exceptions": testExceptions, "callbacks": testCallbacks,
		"threads": testThreads, "canceling": testCanceling, "lifetimes": testLifetimes,
	} {
		t.Run(name, func(t *testing.T) { test(t, hosting{shared.JVM, t, shared.host}) })
	}
	t.Run("ending", func(t *testing.T) { testEnding(t, classes, shared) })
	t.Run("leaks", func(t *testing.T) { testLeaks(t, classes) })
}

func roundTrip[T any](t *testing.T, h hosting, values *rapid.Generator[T]) {
	rapid.Check(t, func(r *rapid.T) {
		want := values.Draw(r, "value")
		got, err := vm.As[T](h.host.Call(t.Context(), "same", want))
		require.NoError(r, err)
		require.Equal(r, fmt.Sprint(want), fmt.Sprint(got))
	})
}

func testValues(t *testing.T, h hosting) {
	roundTrip(t, h, rapid.Int())
	roundTrip(t, h, rapid.Byte())
	roundTrip(t, h, rapid.Uint16())
	roundTrip(t, h, rapid.Float32())
	roundTrip(t, h, rapid.String())
	roundTrip(t, h, rapid.SliceOf(rapid.Byte()))
	roundTrip(t, h, rapid.SliceOf(rapid.Bool()))
	roundTrip(t, h, rapid.SliceOf(rapid.Int16()))
	roundTrip(t, h, rapid.SliceOfN(rapid.SliceOfN(rapid.String(), 0, 3), 0, 3))

	ctx := t.Context()
	assert.Equal(t, int8(-128), h.must(h.host.Call(ctx, "narrow", -128)))
	assert.Nil(t, h.must(vm.As[*string](h.host.Call(ctx, "same", nil))))
	assert.Equal(t, "Host", h.must(vm.As[*vm.Class](h.host.Call(ctx, "same", h.host))).(*vm.Class).String())
	cyclic := []any{nil}
	cyclic[0] = cyclic
	for message, err := range map[string]error{
		"the int 128 cannot be a Java byte":    failure(h.host.Call(ctx, "narrow", 128)),
		"the float64 1 cannot be a Java int":   failure(h.host.Call(ctx, "add", 1.0, 2)),
		"nil cannot be a Java int":             failure(h.host.Call(ctx, "add", 1, nil)),
		"a chan int cannot be":                 failure(h.host.Call(ctx, "same", make(chan int))),
		"a []interface {} cannot be":           failure(h.host.Call(ctx, "same", cyclic)),
		"a java.lang.Class is no Host$Secret":  failure(h.host.Call(ctx, "reveal", h.host)),
		"null cannot be a Go string":           failure(vm.As[string](h.host.Call(ctx, "same", nil))),
		"the int32 300 cannot be a Go int8":    failure(vm.As[int8](h.host.Call(ctx, "same", 300))),
		"the int32 65 cannot be a Go string":   failure(vm.As[string](h.host.Call(ctx, "same", 65))),
		"java.lang.Class cannot be a Go []int": failure(vm.As[[]int](h.host.Call(ctx, "same", h.host))),
	} {
		assert.ErrorIs(t, err, vm.ErrMismatch)
		assert.ErrorContains(t, err, message)
	}
}

func testOverloads(t *testing.T, h hosting) {
	ctx := t.Context()
	for want, args := range map[string][]any{
		"int": {1}, "long": {math.MaxInt}, "double": {float32(1)}, "CharSequence": {"s"}, "Object": {true}, "byte[]": {[]byte{1}},
		"varargs 3": {"s", 1, 2, 3}, "varargs 1": {"s", []int{1}},
	} {
		assert.Equal(t, want, h.must(h.host.Call(ctx, "which", args...)))
	}
	assert.Equal(t, "long", h.must(h.host.Call(ctx, "which(J)Ljava/lang/String;", 1)))
	assert.ErrorContains(t, failure(h.host.Call(ctx, "which", nil)), "is ambiguous: name one of which(Ljava/lang/CharSequence;)")
	assert.ErrorContains(t, failure(h.host.Call(ctx, "which", 1, 2)), "the arguments suit no Host.which")
	assert.ErrorContains(t, failure(h.host.Call(ctx, "add", 1)), "takes 2 arguments, and was given 1")
	assert.ErrorContains(t, failure(h.host.Call(ctx, "absent")), "Host has no public static method absent")
	assert.ErrorContains(t, failure(h.class("java.lang.Number").New(ctx)), "InstantiationException")

	text := h.must(h.class("java.lang.StringBuilder").New(ctx, "é")).(*vm.Object)
	for _, value := range []any{1, 2.5, uint16('c'), "s", false} {
		h.must(text.Call(ctx, "append", value))
	}
	assert.Equal(t, "é12.5csfalse", text.String())
	length := h.must(h.class("java.lang.CharSequence").Method(ctx, "length")).(*vm.Method)
	assert.Equal(t, []any{int32(12), int32(2)}, []any{h.must(length.Call(ctx, text)), h.must(length.Call(ctx, "ab"))})
	assert.ErrorContains(t, failure(length.Call(ctx, nil)), "the object is nil")
	assert.Equal(t, "a-7", h.must(h.class("java.lang.String").Call(ctx, "format", "%s-%d", "a", 7)))
}

func testFields(t *testing.T, h hosting) {
	ctx := t.Context()
	o := h.must(h.host.New(ctx)).(*vm.Object)
	require.NoError(t, errors.Join(o.Set(ctx, "total", 7), o.Set(ctx, "label", "thé")))
	assert.Equal(t, []any{int64(7), "thé"}, []any{h.must(o.Get(ctx, "total")), h.must(o.Get(ctx, "label"))})
	assert.Equal(t, int32(math.MaxInt32), h.must(h.class("java.lang.Integer").Get(ctx, "MAX_VALUE")))
	assert.EqualError(t, o.Set(ctx, "fixed", 2), "Host.fixed is final")
	assert.ErrorIs(t, o.Set(ctx, "label", o), vm.ErrMismatch)
	assert.EqualError(t, failure(h.host.Get(ctx, "total")), "Host has no static field total")
}

func testExceptions(t *testing.T, h hosting) {
	thrown, is := errors.AsType[*vm.Exception](failure(h.host.Call(t.Context(), "fail")))
	require.True(t, is)
	assert.EqualError(t, thrown, "java.lang.IllegalStateException: outer")
	assert.EqualError(t, errors.Unwrap(thrown), "java.io.IOException: inner")
	assert.Contains(t, thrown.StackTrace, "\tat Host.fail(Host.java:")
	assert.Equal(t, "outer", h.must(thrown.Object.Call(t.Context(), "getMessage")))
	assert.EqualError(t, failure(h.Class(t.Context(), "no.Such")), "java.lang.ClassNotFoundException: no.Such")
	assert.ErrorContains(t, failure(h.class("java.nio.ByteBuffer").Call(t.Context(), "allocate", 1<<30)), "java.lang.OutOfMemoryError")
}

func testCallbacks(t *testing.T, h hosting) {
	ctx := t.Context()
	require.NoError(t, h.host.Bind(ctx, vm.Methods{
		"twice": func(n int) int { return 2 * n },
		"describe": func(this *vm.Object, data []byte) (string, error) {
			return fmt.Sprintf("%d %t", data, this != nil), nil
		},
	}))
	assert.Equal(t, "42[1 255] true", h.must(h.host.Call(ctx, "natives")))
	assert.Equal(t, 0.5, h.must(h.host.Call(ctx, "reveal", h.implement("Host$Secret", "mix", func(a int64, b bool, c rune, d []*string) float64 {
		assert.Equal(t, []any{int64(1 << 40), true, '世', []*string{new("a"), nil}}, []any{a, b, c, d})
		return 0.5
	}))))

	runnable := func(function any) *vm.Object { return h.implement("java.lang.Runnable", "run", function) }
	failing := runnable(func() error { return io.ErrNoProgress })
	assert.ErrorIs(t, failure(failing.Call(ctx, "run")), io.ErrNoProgress)
	for want, task := range map[string]*vm.Object{
		"weft.GoException: " + io.ErrNoProgress.Error():  failing,
		"weft.GoException: a Go function panicked: oops": runnable(func() { panic("oops") }),
		"java.lang.IllegalStateException: outer":         runnable(func(ctx context.Context) error { return failure(h.host.Call(ctx, "fail")) }),
	} {
		assert.Equal(t, want, h.must(h.host.Call(ctx, "caught", task)))
	}
	assert.ErrorContains(t, failure(h.implement("java.util.function.IntSupplier", "getAsInt", func() string { return "" }).Call(ctx, "getAsInt")), "ClassCastException")
	assert.ErrorIs(t, failure(h.class("java.lang.Runnable").Implement(ctx, vm.Methods{"run": func(int) {}})), vm.ErrMismatch)
	assert.ErrorContains(t, h.host.Bind(ctx, vm.Methods{"add": func(a, b int) int { return 0 }}), "Host has no method add that Go can implement")
}

func testThreads(t *testing.T, h hosting) {
	type key struct{}
	ctx, thread := context.WithValue(t.Context(), key{}, "passed on"), h.class("java.lang.Thread")
	assert.Equal(t, true, h.must(h.host.Call(ctx, "locked", h.implement("java.util.function.Supplier", "get", func(ctx context.Context) (any, error) {
		assert.Equal(t, "passed on", ctx.Value(key{}))
		assert.Equal(t, false, h.must(thread.Call(t.Context(), "holdsLock", h.host)), "another context gets another thread")
		return thread.Call(ctx, "holdsLock", h.host)
	}))))

	lock, counter := h.must(h.host.Get(ctx, "lock")).(*vm.Object), h.must(h.host.New(ctx)).(*vm.Object)
	var all sync.WaitGroup
	for range 300 {
		all.Go(func() {
			attached, detach, err := h.Attach(ctx)
			assert.NoError(t, err)
			defer detach()
			assert.NoError(t, failure(lock.Call(attached, "lock")))
			total, err := vm.As[int](counter.Get(attached, "total"))
			assert.NoError(t, errors.Join(err, counter.Set(attached, "total", total+1), failure(lock.Call(attached, "unlock"))))
		})
	}
	all.Wait()
	assert.Equal(t, int64(300), h.must(counter.Get(ctx, "total")))

	var name string
	h.must(h.host.Call(ctx, "onAnotherThread", h.implement("java.lang.Runnable", "run", func(ctx context.Context) error {
		current, err := vm.As[*vm.Object](thread.Call(ctx, "currentThread"))
		name = current.String()
		return err
	})))
	assert.Contains(t, name, "Thread-")
}

func testCanceling(t *testing.T, h hosting) {
	thread := h.class("java.lang.Thread")
	attached, detach, err := h.Attach(t.Context())
	require.NoError(t, err)
	defer detach()
	for _, wait := range []time.Duration{0, time.Microsecond, 50 * time.Microsecond, 20 * time.Millisecond} {
		ctx, cancel := context.WithTimeout(attached, wait)
		assert.ErrorIs(t, failure(thread.Call(ctx, "sleep", math.MaxInt32)), context.DeadlineExceeded)
		cancel()
		assert.Equal(t, false, h.must(thread.Call(attached, "interrupted")), "the next call is not disturbed")
	}

	ctx, cancel := context.WithCancel(attached)
	go func() {
		defer cancel()
		assert.Eventually(t, func() bool { return h.must(h.host.Get(t.Context(), "spinning")) == true }, patience, time.Millisecond)
	}()
	assert.EqualError(t, failure(h.host.Call(ctx, "spin")), "context canceled: java.lang.Error: Go has canceled the call")
	assert.Equal(t, true, h.must(h.host.Get(attached, "cleanedUp")))
}

func testLifetimes(t *testing.T, h hosting) {
	ctx, system := t.Context(), h.class("java.lang.System")
	watch := func(o *vm.Object) func() bool {
		weak := h.must(h.class("java.lang.ref.WeakReference").New(ctx, o)).(*vm.Object)
		return func() bool {
			runtime.GC()
			h.must(system.Call(ctx, "gc"))
			return h.must(weak.Call(ctx, "refersTo", nil)) == true
		}
	}
	kept := h.must(h.host.New(ctx)).(*vm.Object)
	keptIsDead := watch(kept)
	assert.Eventually(t, watch(h.must(h.host.New(ctx)).(*vm.Object)), patience, time.Millisecond)
	assert.False(t, keptIsDead())
	kept.Release()
	assert.True(t, keptIsDead())
	assert.EqualError(t, failure(kept.Call(ctx, "hashCode")), "the object has been released")

	freed, captured := make(chan struct{}), new([64]byte)
	runtime.AddCleanup(captured, func(c chan struct{}) { close(c) }, freed)
	h.implement("java.lang.Runnable", "run", func() { captured[0]++ }).Release()
	assert.Eventually(t, func() bool {
		for range 20 {
			h.implement("java.lang.Runnable", "run", func() {}).Release()
		}
		keptIsDead()
		select {
		case <-freed:
			return true
		default:
			return false
		}
	}, patience, time.Millisecond, "a function goes with its Java object")
}

func testEnding(t *testing.T, classes string, bystander hosting) {
	ctx := t.Context()
	exiting := open(t, vm.Config{}, classes)
	assert.EqualError(t, failure(bystander.host.Call(ctx, "same", exiting.host)), "the object belongs to another JVM")
	assert.Equal(t, &vm.ExitError{Status: 3}, failure(exiting.class("java.lang.System").Call(ctx, "exit", 3)))
	assert.Equal(t, &vm.ExitError{Status: 3}, failure(exiting.host.Call(ctx, "add", 1, 2)))
	assert.Equal(t, int32(3), bystander.must(bystander.host.Call(ctx, "add", 1, 2)))

	closing, inside := open(t, vm.Config{}, classes), make(chan struct{})
	waiting := closing.implement("java.lang.Runnable", "run", func(ctx context.Context) {
		inside <- struct{}{}
		<-ctx.Done()
	})
	var calls sync.WaitGroup
	for method, args := range map[string][]any{"spin": nil, "caught": {waiting}, "onAnotherThread": {waiting}} {
		calls.Go(func() { assert.ErrorIs(t, failure(closing.host.Call(ctx, method, args...)), vm.ErrClosed) })
	}
	_, _ = <-inside, <-inside
	require.NoError(t, closing.Close())
	calls.Wait()
	assert.ErrorIs(t, failure(waiting.Call(ctx, "run")), vm.ErrClosed)
	assert.Equal(t, "Host", closing.host.String())

	for option, message := range map[string]string{"Main": "may not say what to run", "--race": "needs a program", "-javaagent:absent.jar": "absent.jar"} {
		assert.ErrorContains(t, failure(vm.Open(vm.Config{}, option)), message)
	}
}

func testLeaks(t *testing.T, classes string) {
	cycle := func() {
		h := open(t, vm.Config{}, classes)
		h.must(h.host.Call(t.Context(), "litter"))
		require.NoError(t, h.Close())
	}
	measure := func() (goroutines, descriptors, gigabytesMapped int) {
		open, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		sizes, err := os.ReadFile("/proc/self/statm")
		require.NoError(t, err)
		_, err = fmt.Fscan(strings.NewReader(string(sizes)), &gigabytesMapped)
		require.NoError(t, err)
		return runtime.NumGoroutine(), len(open), gigabytesMapped * os.Getpagesize() >> 30
	}
	cycle()
	goroutines, descriptors, mapped := measure()
	for range 4 {
		cycle()
	}
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		const ofEventually = 1
		g, d, m := measure()
		assert.LessOrEqual(t, g, goroutines+ofEventually)
		assert.LessOrEqual(t, d, descriptors)
		assert.LessOrEqual(t, m, mapped+1)
	}, 20*time.Second, 10*time.Millisecond)
}

func BenchmarkCall(b *testing.B) {
	h := open(b, vm.Config{}, compileHost(b), "-Xbatch")
	add, successor := h.must(h.host.Method(b.Context(), "add")).(*vm.Method), h.implement("java.util.function.IntUnaryOperator", "applyAsInt", func(n int) int { return n + 1 })
	for name, call := range map[string]func(n int) (any, error){
		"Method":     func(n int) (any, error) { return add.Call(context.Background(), n, 1) },
		"Cancelable": func(n int) (any, error) { return add.Call(b.Context(), n, 1) },
		"ByName":     func(n int) (any, error) { return h.host.Call(context.Background(), "add", n, 1) },
		"AndBack":    func(n int) (any, error) { return successor.Call(context.Background(), "applyAsInt", n) },
	} {
		b.Run(name, func(b *testing.B) {
			for n := 0; b.Loop(); n++ {
				if sum, err := call(n); err != nil || sum != any(int32(n+1)) {
					b.Fatal(sum, err)
				}
			}
		})
	}
}
