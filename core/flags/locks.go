package flags

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// The values that package monitor has for spinning.
const defaultSpinPauses, maxSpinPauses = 256, 1 << 24

// spinPauses is Options.SpinPauses, which is negative for none.
type spinPauses struct{}

func (spinPauses) kind() Type { return Number }

func (spinPauses) get(o *Options) string {
	if o.SpinPauses == 0 {
		return strconv.Itoa(defaultSpinPauses)
	}
	return strconv.Itoa(max(o.SpinPauses, 0))
}

func (spinPauses) set(o *Options, s string) error {
	err := setNumber(&o.SpinPauses, s, 0, maxSpinPauses)
	if err == nil && o.SpinPauses == 0 {
		o.SpinPauses = -1
	}
	return err
}

func (p *parser) traceLocks(list string) error {
	classes := strings.Split(strings.ReplaceAll(list, "/", "."), ",")
	if slices.Contains(classes, "") {
		return errors.New("expected the name of a class")
	}
	return set(&p.TraceLocks, append(p.TraceLocks, classes...))
}

func (p *parser) reportLocks(path string) error {
	if path == "" {
		return errors.New("expected the name of a file")
	}
	return set(&p.LockReport, path)
}

func (p *parser) log(option string) error {
	if option == "help" {
		p.Help = Stdout
		return set(&p.Action, ShowHelp)
	}
	idle, err := p.Log.Add(option)
	for _, part := range idle {
		p.Notes = append(p.Notes, "weft: warning: Ignoring -Xlog:"+part+"; weft logs biasedlocking, gc, monitorinflation and safepoint")
	}
	return err
}
