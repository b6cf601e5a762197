package flags

import (
	"errors"
	"slices"
	"strings"
)

// Race is what the user has asked of the race detector.
type Race struct {
	Enabled bool
	// Suppressions holds the paths of files, and Trusted patterns for the names of classes.
	Suppressions, Trusted []string
}

func (p *parser) suppress(path string) error {
	if path == "" {
		return errors.New("expected the name of a file")
	}
	return set(&p.Race.Suppressions, append(p.Race.Suppressions, path))
}

func (p *parser) trust(list string) error {
	patterns := strings.Split(list, ",")
	if slices.Contains(patterns, "") {
		return errors.New("expected a pattern such as com.example.*")
	}
	return set(&p.Race.Trusted, append(p.Race.Trusted, patterns...))
}

// finishRace refuses options that would do nothing.
func (p *parser) finishRace() error {
	if !p.Race.Enabled && len(p.Race.Suppressions)+len(p.Race.Trusted) > 0 {
		return errors.New("--suppressions and --trust need --race")
	}
	return nil
}
