package vm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/diag/races"
	"github.com/weft-jvm/weft/vm/native"
)

// racingYoungSize bounds the young generation under --race, where each byte of it has eight of shadow.
const racingYoungSize = 20 << 20

// raceWatch is the state of --race. Its watcher is nil in an ordinary run.
type raceWatch struct {
	watcher *races.Watcher
	report  *os.File
}

// prepareRaces makes the detector the VM's observer. The report is opened now, so that a bad path does
// not waste a run.
func (vm *VM) prepareRaces() (err error) {
	o, p := vm.options, vm.parts
	if !o.Race.Enabled {
		return nil
	}
	if p.Observer != nil {
		return errors.New("--race is for an ordinary run; --stress and --replay list races by themselves")
	}
	rules := races.Rules{Trusted: o.Race.Trusted}
	for _, path := range o.Race.Suppressions {
		text, err := os.ReadFile(path)
		if err != nil {
			return fmt.Errorf("--suppressions: %w", err)
		}
		if err := rules.Parse(string(text)); err != nil {
			return fmt.Errorf("--suppressions: %s: %w", path, err)
		}
	}
	if strings.EqualFold(filepath.Ext(o.Check.Report), ".xml") {
		return errors.New("--report: JUnit's format is for --stress; --race writes JSON, or a page for .html")
	} else if o.Check.Report != "" {
		if vm.races.report, err = os.Create(o.Check.Report); err != nil {
			return fmt.Errorf("--report: %w", err)
		}
	}
	vm.races.watcher = races.New(races.Config{Rules: rules, Log: p.Stdio[flags.Stderr]})
	p.Observer = vm.races.watcher
	return nil
}

// fit keeps the young generation small, unless the user has sized it.
func (r raceWatch) fit(c heap.Config, o *flags.Options) heap.Config {
	if r.watcher != nil && o.YoungSize == 0 && o.MinYoungSize == 0 && o.MaxYoungSize == 0 {
		c.MinYoungSize, c.MaxYoungSize = min(c.MinYoungSize, racingYoungSize), min(c.MaxYoungSize, racingYoungSize)
	}
	return c
}

// silently runs the boot unseen by the detector.
func (r raceWatch) silently(e native.Env, boot func(native.Env) error) error {
	if r.watcher != nil {
		defer r.watcher.Booting(e.Thread)()
	}
	return boot(e)
}

// conclude writes the report, and lets a race decide the exit status.
func (r raceWatch) conclude(o outcome) outcome {
	if r.watcher == nil {
		return o
	}
	report := r.watcher.Finish()
	if len(report.Races) > 0 && o.err == nil {
		o.status = races.Status
	}
	if r.report != nil {
		write := report.WriteJSON
		if form := strings.ToLower(filepath.Ext(r.report.Name())); form == ".html" || form == ".htm" {
			write = report.WritePage
		}
		if err := write(r.report); err != nil {
			return outcome{1, errors.Join(o.err, fmt.Errorf("--report: %w", err))}
		}
	}
	return o
}

func (r raceWatch) close() (err error) {
	if r.report != nil {
		err = r.report.Close()
	}
	if r.watcher != nil {
		err = errors.Join(err, r.watcher.Close())
	}
	return err
}
