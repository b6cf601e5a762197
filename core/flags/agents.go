package flags

import (
	"errors"
	"strings"
)

// Agent is a Java agent to start.
type Agent struct {
	Jar, Options string
	// HasOptions tells empty options from none.
	HasOptions bool
}

// ParseAgent takes jar or jar=options.
func ParseAgent(text string) (a Agent) {
	a.Jar, a.Options, a.HasOptions = strings.Cut(text, "=")
	return a
}

func (p *parser) addAgent(text string) error {
	a := ParseAgent(text)
	if a.Jar == "" {
		return errors.New("expected the name of a jar")
	}
	if p.Agents == nil {
		p.defineNext("jdk.module.addmods.", "java.instrument")
	}
	return set(&p.Agents, append(p.Agents, a))
}

// IsGiven reports whether anybody has set a flag, even to its default.
func (o *Options) IsGiven(name string) bool {
	setting, _ := o.Setting(name)
	return setting.Origin != Default
}
