package vm

import (
	"fmt"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/diag/command"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/agents"
)

// startAgents starts those of -javaagent, and then the management agent. A failure is no Java exception, so that
// nobody waits for the threads that an agent has left.
func (vm *VM) startAgents(e native.Env) error {
	for _, agent := range vm.options.Agents {
		if err := vm.tools.Agents.Start(e, agent, agents.AtStart()); err != nil {
			return vm.startFailure(e, "the agent "+agent.Jar, err)
		}
	}
	// A check has many VMs, and no thread outlives its checkpoint.
	if !vm.options.Manages || vm.controller != nil {
		return nil
	}
	return vm.startFailure(e, "the management agent", command.StartManagement(e))
}

func (vm *VM) startFailure(e native.Env, what string, err error) error {
	if !core.IsJavaException(err) {
		return err
	}
	thrown, err := e.Machine.Throwable(e.Thread, err)
	if err != nil {
		return err
	}
	return fmt.Errorf("%s failed to start: %s", what, vm.runtime.Describe(e, thrown))
}
