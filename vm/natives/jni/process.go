package jni

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/foreign"
)

// process is what all VMs share.
type process struct {
	// env and javaVM are the two tables of functions. err says why they could not be made.
	env, javaVM core.Addr
	err         error
	// readField is where the shortcuts that read fields go if they fail.
	readField core.Addr

	lock sync.Mutex
	// running has the VMs that have opened a library and have not been closed.
	running []*Runtime
	owners  map[foreign.Library]*ownership
}

// ownership says whose state the static variables of a library hold.
type ownership struct {
	javaVM core.Addr
	opened int
}

var (
	theProcess  process
	makingTable sync.Once
)

func shared() *process {
	makingTable.Do(theProcess.init)
	return &theProcess
}

func (p *process) init() {
	const reservedInEnv, reservedInJavaVM = 4, 3
	p.owners = map[foreign.Library]*ownership{}
	env := make([]core.Addr, reservedInEnv)
	for _, fn := range listFunctions() {
		entry := shortcut(fn.name)
		if entry == 0 {
			entry = p.callback(fn.serve)
		}
		env = append(env, entry)
	}
	p.readField = p.callback((&function{name: "a Get<Type>Field", run: getField(core.Long)}).serve)
	javaVM := make([]core.Addr, reservedInJavaVM)
	for _, fn := range invocationFunctions() {
		javaVM = append(javaVM, p.callback(fn.serve))
	}
	p.env, p.javaVM = foreign.Share(&env[0]), foreign.Share(&javaVM[0])

	// Many libraries are linked against HotSpot's, whether they use it or not.
	refuse := func(s status) core.Addr { return p.callback(func(f *foreign.Frame) { f.Return(uint64(s.slot())) }) }
	libjvm := foreign.StandIn{Name: "libjvm.so", Version: "SUNWprivate_1.1", Functions: map[string]core.Addr{
		"JNI_GetCreatedJavaVMs": p.callback(p.getCreatedJavaVMs), "JNI_CreateJavaVM": refuse(existing),
		"JNI_GetDefaultJavaVMInitArgs": refuse(failed),
	}}
	p.err = cmp.Or(p.err, libjvm.Load())
}

func (p *process) callback(fn foreign.Callback) core.Addr {
	address, err := foreign.NewCallback(fn)
	p.err = cmp.Or(p.err, err)
	return address
}

// getCreatedJavaVMs names one VM, as callers expect: the calling thread's, or else the oldest.
func (p *process) getCreatedJavaVMs(f *foreign.Frame) {
	buffer, room, count := core.Addr(f.Ints[0]), int32(f.Ints[1]), core.Addr(f.Ints[2])
	p.lock.Lock()
	defer p.lock.Unlock()
	if len(p.running) > 0 && room > 0 {
		own := slices.IndexFunc(p.running, func(rt *Runtime) bool { return rt.current() != nil })
		*core.At[uintptr](buffer) = p.running[max(own, 0)].javaVM.Load()
	}
	if count != 0 {
		*core.At[int32](count) = int32(min(len(p.running), 1))
	}
	f.Return(uint64(ok.slot()))
}

// Start prepares the VM for C, if it has not been, and says why that cannot be done.
func (rt *Runtime) Start(t *threads.Thread) error {
	if why := cmp.Or(rt.Refusal, foreign.Unavailable); why != "" {
		return errors.New(why)
	}
	if p := shared(); p.err != nil || rt.javaVM.Load() != 0 {
		return p.err
	}
	rt.parts.Threads.StopTheWorld(t, "Prepare for JNI", func(*threads.World) { rt.starting.Do(rt.start) })
	return nil
}

func (rt *Runtime) start() {
	rt.parts.Heap.AddWeakTable(&rt.weak)
	rt.envs = map[osThread]*Env{}
	p := shared()
	vm := &javaVM{functions: p.javaVM}
	vm.runtime.Store(rt)
	rt.javaVM.Store(uintptr(foreign.Share(vm)))
	p.lock.Lock()
	defer p.lock.Unlock()
	p.running = append(p.running, rt)
}

// close leaves the libraries loaded, since their own threads may be running, and with them the JavaVM and
// the Envs of the threads that are still in C.
func (rt *Runtime) close() {
	address := core.Addr(rt.javaVM.Load())
	if address == 0 {
		return
	}
	foreign.Flush()
	foreign.Shared[javaVM](address).runtime.Store(nil)
	p := shared()
	p.lock.Lock()
	defer p.lock.Unlock()
	p.running = slices.DeleteFunc(p.running, func(other *Runtime) bool { return other == rt })
	rt.lock.Lock()
	defer rt.lock.Unlock()
	for _, e := range rt.envs {
		if e.Thread == nil {
			foreign.Unshare(e.address)
		}
	}
}

// open loads a library for a VM, which gets a copy if another VM has or had the original.
func (p *process) open(path string, javaVM core.Addr) (foreign.Library, error) {
	l, err := foreign.Open(path)
	if err != nil || p.claim(l, javaVM) {
		return l, err
	}
	defer l.Close()
	if l, err = foreign.OpenCopy(path); err == nil {
		p.claim(l, javaVM)
	}
	return l, err
}

func (p *process) claim(l foreign.Library, javaVM core.Addr) bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.owners[l] == nil {
		p.owners[l] = &ownership{javaVM: javaVM}
	}
	isOwn := p.owners[l].javaVM == javaVM
	if isOwn {
		p.owners[l].opened++
	}
	return isOwn
}

func (p *process) close(l foreign.Library) {
	p.lock.Lock()
	if p.owners[l].opened--; p.owners[l].opened == 0 {
		delete(p.owners, l)
	}
	p.lock.Unlock()
	l.Close()
}
