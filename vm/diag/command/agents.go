package command

import (
	"errors"
	"fmt"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/agents"
)

// The results of loading an agent, as the attach API knows them.
const (
	agentStarted, agentBadJar, agentNotOnClassPath, agentFailed = 0, 100, 101, 102
)

var errNativeAgent = errors.New("weft has no JVMTI, and loads only Java agents")

// loadAgent takes jar or jar=options. What goes wrong is for the program's standard error, and the tool gets a number.
func (c *call) loadAgent(text string) error {
	if c.Flags.Current().NoDynamicAgents {
		return errors.New("Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.") //nolint:staticcheck // HotSpot's wording
	}
	if err := c.becomeJavaThread(); err != nil {
		return err
	}
	result := agentStarted
	switch err := c.Agents.Start(c.Env, flags.ParseAgent(text), agents.OnAttach()); {
	case err == nil:
	case core.IsJavaException(err):
		if result, err = agentFailed, c.printStackTrace(err); err != nil {
			return err
		}
	case errors.Is(err, agents.ErrBadJar), errors.Is(err, agents.ErrNoClass), errors.Is(err, agents.ErrNotOnClassPath):
		if result = agentBadJar; errors.Is(err, agents.ErrNotOnClassPath) {
			result = agentNotOnClassPath
		}
		_, _ = fmt.Fprintln(c.Stdio[flags.Stderr], err)
	default:
		return err
	}
	c.printf("return code: %d\n", result)
	return nil
}

func (c *call) printStackTrace(thrown error) error {
	throwable, err := c.Machine.Throwable(c.Thread, thrown)
	if err == nil {
		_, err = native.MethodOf("java/lang/Throwable", "printStackTrace", "()V").Call(c.Env, native.Arg(throwable))
	}
	return err
}
