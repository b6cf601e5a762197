package vm

import (
	"github.com/weft-jvm/weft/vm/natives/agents"
	"github.com/weft-jvm/weft/vm/natives/classes"
	"github.com/weft-jvm/weft/vm/natives/files"
	"github.com/weft-jvm/weft/vm/natives/intrinsics"
	"github.com/weft-jvm/weft/vm/natives/invoke"
	"github.com/weft-jvm/weft/vm/natives/jni"
	"github.com/weft-jvm/weft/vm/natives/lang"
	"github.com/weft-jvm/weft/vm/natives/linker"
	"github.com/weft-jvm/weft/vm/natives/management"
	"github.com/weft-jvm/weft/vm/natives/misc"
	"github.com/weft-jvm/weft/vm/natives/posix"
	"github.com/weft-jvm/weft/vm/natives/process"
	"github.com/weft-jvm/weft/vm/natives/sockets"
	"github.com/weft-jvm/weft/vm/natives/strictmath"
	"github.com/weft-jvm/weft/vm/natives/zip"
)

// registerNatives lists the areas of the class library that weft serves.
func (vm *VM) registerNatives(signals lang.Signals) {
	r := vm.natives
	vm.runtime = lang.Register(r, vm.options, vm.host(), signals)
	misc.Register(r, vm.options, vm.startup.isBase)
	reflection := classes.Register(r)
	invoke.Register(r, reflection)
	linker.Register(r, jni.Register(r, vm.foreignConfig(reflection)))
	management.Register(r, vm.runtime)
	intrinsics.Register(r)
	strictmath.Register(r)
	zip.Register(r)
	vm.tools.Register(r)
	vm.tools.Agents = agents.Register(r)

	host := posix.NewHost(r)
	vm.descriptors = host.Table
	files.Register(r, host)
	sockets.Register(r, host)
	process.Register(r, host)
	agents.RegisterTool(r, host, signals != nil)
}

func (vm *VM) foreignConfig(reflection *classes.Reflection) jni.Config {
	c := jni.Config{Lang: vm.runtime, Host: vm.host(), Reflection: reflection}
	if vm.controller != nil {
		c.Refusal = "weft does not load native libraries under --stress or --replay, since it can neither schedule their code nor rewind their state"
	}
	if vm.races.watcher != nil {
		c.Order = vm.races.watcher
	}
	return c
}
