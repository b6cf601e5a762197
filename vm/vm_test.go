package vm

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/internal/javatest"
	"github.com/weft-jvm/weft/vm/native"
)

// embedded is a VM whose standard output and error go to one file.
type embedded struct {
	*VM
	output string
}

func embed(t *testing.T, environ []string, args ...string) embedded {
	options, err := flags.Parse(args, func(string) (string, bool) { return "", false })
	require.NoError(t, err)
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	vm, err := New(Config{Options: options, Stdout: output, Stderr: output, Environ: environ})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, vm.Close())
		assert.NoError(t, output.Close(), "the VM closed a stream that it was only lent")
	})
	return embedded{vm, output.Name()}
}

func (e embedded) expect(t *testing.T, wantStatus int, wantOutput string) {
	status, err := e.Run()
	assert.NoError(t, err)
	assert.Equal(t, wantStatus, status)
	output, err := os.ReadFile(e.output)
	assert.NoError(t, err)
	assert.Regexp(t, wantOutput, string(output))
}

func compileEmbedded(t *testing.T) string {
	classes := t.TempDir()
	require.NoError(t, javatest.Compile(classes, "testdata/Embedded.java"))
	return classes
}

func TestSeveralVMsShareAProcess(t *testing.T) {
	classes := compileEmbedded(t)
	var running sync.WaitGroup
	run := func(vm embedded, status int, output string) { running.Go(func() { vm.expect(t, status, output) }) }
	run(embed(t, []string{"NAME=first"}, "-cp", classes, "Embedded", "exit", "3"), 3, "^first\n$")
	run(embed(t, []string{"NAME=second"}, "-Xint", "-cp", classes, "Embedded", "exit", "4"), 4, "^second\n$")
	run(embed(t, nil, "-Xmx16m", "-Xmn1m", "-XX:+VerifyHeap", "-cp", classes, "Embedded", "count"), 0, "^800000\n$")
	run(embed(t, nil, "-cp", classes, "Embedded", "other"), 1, `^Exception in thread "main" java.lang.IllegalStateException: other\n\tat Embedded.main`)
	running.Wait()
}

func TestFullArenaEndsTheProgram(t *testing.T) {
	vm := embed(t, nil, "-version")
	vm.parts.Arena.Allocate(core.ArenaSize - vm.parts.Arena.Used() - 100<<10)
	status, err := vm.Run()
	assert.Equal(t, 1, status)
	assert.EqualError(t, err, "class metadata exceeds 1 GB")
}

// booted runs body on a thread of a VM whose library is up.
func booted(t *testing.T, body func(embedded, native.Env)) {
	vm := embed(t, nil, "-Xint", "-version")
	vm.expect(t, 0, "weft")
	thread, err := vm.parts.Threads.NewThread(0, true)
	require.NoError(t, err)
	vm.parts.Threads.Run(thread, func() { body(vm, native.Env{Thread: thread, Parts: vm.parts}) })
}

func TestEveryBindingMatchesADeclaration(t *testing.T) {
	booted(t, func(vm embedded, e native.Env) {
		for name, binding := range vm.natives.Bindings() {
			if binding.Optional {
				continue
			}
			class, err := jdkClass(e, name)
			if !assert.NoError(t, err, name) {
				continue
			}
			methods := class.Methods.All()
			declared := false
			for i := range methods {
				m := &methods[i]
				declared = declared || binding.Implements(m) && (m.Access.Has(core.AccNative) || m.Is(core.Intrinsic))
			}
			assert.True(t, declared, "%s declares no native or intrinsic %s of those types", name, binding.Method)
		}
	})
}

// jdkClass loads a class of the boot or the platform loader.
func jdkClass(e native.Env, name string) (*core.Class, error) {
	platform, err := native.MethodOf("java/lang/ClassLoader", "getPlatformClassLoader", "()Ljava/lang/ClassLoader;").CallObject(e)
	if err != nil {
		return nil, err
	}
	javaName, err := e.NewString(core.DottedName(name))
	if err != nil {
		return nil, err
	}
	mirror, err := native.MethodOf("java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;").
		Call(e, native.Arg(platform), native.Arg(javaName))
	if err != nil {
		return nil, err
	}
	return e.Arena.Mirrored(mirror.Ref()), nil
}
