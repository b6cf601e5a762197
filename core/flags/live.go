package flags

import (
	"fmt"
	"slices"
	"strings"

	"go.uber.org/atomic"
)

// Origin is who gave a flag its value.
type Origin uint8

// The origins.
const (
	Default Origin = iota
	CommandLine
	Environment
	Ergonomic // the VM, to suit the machine
	Management
	Attach
)

func (o Origin) String() string {
	return [...]string{"default", "command line", "environment", "ergonomic", "management", "attach"}[o]
}

type origin struct {
	flag string
	from Origin
}

// Setting is the state of a flag.
type Setting struct {
	Name       string
	Type       Type
	Value      string
	Origin     Origin
	Manageable bool
}

// String is the option that would give the flag its value.
func (s Setting) String() string {
	switch {
	case s.Type != Bool:
		return "-XX:" + s.Name + "=" + s.Value
	case s.Value == "true":
		return "-XX:+" + s.Name
	default:
		return "-XX:-" + s.Name
	}
}

// settingOf takes a value that nobody gave, and that is not the default, for the VM's own choice.
func (o *Options) settingOf(f *flag) Setting {
	s := Setting{Name: f.name, Type: f.value.kind(), Value: f.value.get(o), Manageable: bool(f.manageable)}
	for _, given := range o.origins {
		if given.flag == f.name {
			s.Origin = given.from
		}
	}
	if s.Origin == Default && s.Value != f.value.get(new(Options)) {
		s.Origin = Ergonomic
	}
	return s
}

// Setting returns the state of the flag with a name.
func (o *Options) Setting(name string) (s Setting, found bool) {
	if f := find(name); f != nil {
		return o.settingOf(f), true
	}
	return s, false
}

// Settings returns the state of every flag, in the order of their names.
func (o *Options) Settings() (all []Setting) {
	for f := range allFlags() {
		all = append(all, o.settingOf(f))
	}
	slices.SortFunc(all, func(a, b Setting) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Live holds the flags of a running VM. It is safe for concurrent use.
type Live struct{ current atomic.Pointer[Options] }

// NewLive takes options in which the VM has filled in its own choices.
func NewLive(o Options) *Live {
	l := new(Live)
	l.current.Store(&o)
	return l
}

// Current returns the values at this moment. They are not to be modified.
func (l *Live) Current() *Options { return l.current.Load() }

// Set changes a manageable flag.
func (l *Live) Set(name, value string, from Origin) error {
	f := find(name)
	if f == nil {
		return fmt.Errorf("flag %s does not exist", name)
	}
	if f.manageable == fixed {
		return fmt.Errorf("flag '%s' cannot be changed: only 'writeable' flags can be set", name)
	}
	for {
		old := l.Current()
		changed := *old
		changed.origins = slices.DeleteFunc(slices.Clone(old.origins), func(o origin) bool { return o.flag == name })
		if err := f.assign(&changed, value, from); err != nil {
			return fmt.Errorf("flag %s: %w", name, err)
		}
		if l.current.CompareAndSwap(old, &changed) {
			return nil
		}
	}
}
