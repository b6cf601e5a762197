package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/linear"
	"github.com/weft-jvm/weft/stress/page"
	"github.com/weft-jvm/weft/stress/suite"
)

// verdict is the result of a check of any kind.
type verdict struct {
	tests     *suite.Report
	writeJSON func(io.Writer) error
	// text is what remains to be printed.
	text   string
	status int
}

// checkSubject checks what the options name: tests, a class, or a main method.
func checkSubject(ctx context.Context, config stress.Config) (*verdict, error) {
	c := &config.VM.Options.Check
	if c.Test != "" && c.Replay == "" {
		tests, err := suite.Check(ctx, config, c.Test, func(r suite.Result) {
			if config.Progress != nil {
				fmt.Fprint(os.Stderr, eraseLine)
			}
			fmt.Println(r)
		})
		if err != nil {
			return nil, err
		}
		return &verdict{tests, tests.WriteJSON, tests.Summary(), tests.Status()}, nil
	}
	report, err := checkOne(ctx, config)
	if err != nil {
		return nil, err
	}
	return verdictOf(report), nil
}

func verdictOf(r *stress.Report) *verdict {
	return &verdict{suite.Of(r), r.WriteJSON, r.String(), r.Status()}
}

func checkOne(ctx context.Context, config stress.Config) (*stress.Report, error) {
	options := config.VM.Options
	c := &options.Check
	if c.Replay == "" {
		if c.Linearizable != "" {
			return linear.Check(ctx, config, c.Linearizable, c.Operations)
		}
		return check(ctx, config)
	}
	token, err := stress.ParseToken(c.Replay)
	if err != nil {
		return nil, err
	}
	checker, err := linear.FromSubject(token.Subject)
	switch {
	case err != nil:
		return nil, err
	case token.Subject == "" && options.Main == "":
		return nil, errors.New("the token is for a main method: name its class too")
	case token.Subject == "":
		return check(ctx, config)
	case checker != nil:
		config.Target = checker.Target
		return checker.Complete(check(ctx, config))
	default:
		config.Target = suite.Target(token.Subject)
		return suite.Complete(check(ctx, config))
	}
}

// write writes the report in the form that the file's name asks for.
func (v *verdict) write(file *os.File) error {
	switch strings.ToLower(filepath.Ext(file.Name())) {
	case ".html", ".htm":
		return page.Write(file, v.tests)
	case ".xml":
		return v.tests.WriteXML(file)
	default:
		return v.writeJSON(file)
	}
}
