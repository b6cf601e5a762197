package flags

import "errors"

// OnDeadlock is what the VM does when threads deadlock.
type OnDeadlock uint8

// The choices.
const (
	Hang OnDeadlock = iota // as java does; the VM does not even look
	Report
	ReportAndExit
)

func (p *parser) chooseOnDeadlock(value string) error {
	switch value {
	case "report":
		return set(&p.OnDeadlock, Report)
	case "exit":
		return set(&p.OnDeadlock, ReportAndExit)
	default:
		return errors.New("expected report or exit")
	}
}
