package command

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// The management agent is the library's own, and is what opens ports. Nothing here loads it unless a command or a
// property asks.

const managementPrefix = "com.sun.management."

func callAgent(e native.Env, method, descriptor string, args ...native.Argument) (core.Slot, error) {
	if err := e.LoadModule("jdk.management.agent"); err != nil {
		return 0, err
	}
	return native.MethodOf("jdk/internal/agent/Agent", method, descriptor).Call(e, args...)
}

// StartManagement starts what the system properties ask of the agent.
func StartManagement(e native.Env) error {
	_, err := callAgent(e, "startAgent", "()V")
	return err
}

// managementCommands is the part of the table that JConsole and its kin use.
func managementCommands() []command {
	plain := func(method string) func(*call) error {
		return func(c *call) error {
			_, err := callAgent(c.Env, method, "()V")
			return err
		}
	}
	var settings []parameter
	for name := range strings.FieldsSeq(`config.file jmxremote.host jmxremote.port jmxremote.rmi.port jmxremote.ssl jmxremote.registry.ssl
		jmxremote.authenticate jmxremote.password.file jmxremote.access.file jmxremote.login.config jmxremote.ssl.enabled.cipher.suites
		jmxremote.ssl.enabled.protocols jmxremote.ssl.need.client.auth jmxremote.ssl.config.file jmxremote.autodiscovery
		jdp.port jdp.address jdp.source_addr jdp.ttl jdp.pause jdp.name`) {
		settings = append(settings, parameter{name: name, kind: text, named: true, help: "Set " + managementPrefix + name})
	}
	return []command{
		{name: "ManagementAgent.start", help: "Start the remote management agent.", impact: low, runsJava: true,
			parameters: settings, run: (*call).startRemoteManagement},
		{name: "ManagementAgent.start_local", help: "Start the management agent for clients on this host.", impact: low, runsJava: true,
			run: plain("startLocalManagementAgent")},
		{name: "ManagementAgent.status", help: "Print the state of the management agent.", impact: low, runsJava: true,
			run: (*call).printManagementStatus},
		{name: "ManagementAgent.stop", help: "Stop the remote management agent.", impact: low, runsJava: true,
			run: plain("stopRemoteManagementAgent")},
	}
}

func (c *call) startRemoteManagement() error {
	var settings []string
	for name, value := range c.values {
		if strings.Contains(value, ",") { // the agent would take the rest for another setting
			return core.IllegalArgumentException.Errorf("The value of '%s' has a comma; put it in a file, and name that with config.file.", name)
		}
		settings = append(settings, managementPrefix+name+"="+value)
	}
	args, err := stringArgs(c.Env, strings.Join(settings, ","))
	if err == nil {
		_, err = callAgent(c.Env, "startRemoteManagementAgent", "(Ljava/lang/String;)V", args...)
	}
	return err
}

func (c *call) printManagementStatus() error {
	status, err := callAgent(c.Env, "getManagementAgentStatus", "()Ljava/lang/String;")
	if err == nil && status.Ref() != core.Null {
		c.printf("%s\n", c.Loader.GoString(status.Ref()))
	}
	return err
}

// bindPasswordCheck lets the agent refuse a file of passwords that others can read.
func bindPasswordCheck(c *native.Class) {
	native.Func1(c, "isAccessUserOnly0", func(e native.Env, name core.Handle) (bool, error) {
		var file unix.Stat_t
		path, err := e.GoString(name)
		if err == nil {
			err = posix.FailIO(unix.Stat(path, &file))
		}
		return file.Mode&0o066 == 0, err
	})
}
