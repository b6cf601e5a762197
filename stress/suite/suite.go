// Package suite checks each test of a class, whichever framework it is written for.
//
// Invariants:
//   - Each test is a check of its own, in VMs of its own, with the whole budget of runs and time.
//   - A selection that finds no test is an error, never a pass.
package suite

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/jcstress"
	"github.com/weft-jvm/weft/stress/junit"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/stress/upcall"
	"github.com/weft-jvm/weft/vm"
	"github.com/weft-jvm/weft/vm/native"
)

// The first word of a subject. The second is the class that was named, and the rest the framework's own id.
const jcstressWord, junit4Word, junit5Word = "jcstress", "junit4", "junit5"

// Test is a test that has been found.
type Test struct {
	Class, Name string
	// method is what a selection may name besides Name.
	method, subject string
}

func (t Test) String() string { return t.Class + "#" + t.Name }

// Find lists the tests that CLASS or CLASS#METHOD selects. For jcstress, METHOD is a nested class.
func Find(c vm.Config, selection string) (tests []Test, err error) {
	class, method, hasMethod := strings.Cut(selection, "#")
	worker, err := sim.NewWorker(sim.Config{VM: c, Target: func(e native.Env, _ *vm.Directed) (_ sim.Program, err error) {
		tests, err = find(e, class)
		return nil, err
	}})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, t := range tests {
		names = append(names, t.method)
	}
	tests = slices.DeleteFunc(tests, func(t Test) bool { return hasMethod && t.Name != method && t.method != method })
	if len(names) == 0 {
		err = fmt.Errorf("%s has no JUnit 4, JUnit 5 or jcstress tests, or its framework is not on the class path", class)
	} else if len(tests) == 0 {
		err = fmt.Errorf("%s has no test %s; it has %s", class, method, strings.Join(slices.Compact(names), ", "))
	}
	return tests, errors.Join(err, worker.Close())
}

func find(e native.Env, name string) (tests []Test, err error) {
	class, err := upcall.Load(e, name)
	if err != nil {
		return nil, err
	}
	annotated, err := jcstress.Find(e, class)
	for _, id := range annotated {
		outer, inner, isNested := strings.Cut(id, "$")
		if inner = strings.ReplaceAll(inner, "$", "."); !isNested {
			inner = id[strings.LastIndexByte(id, '.')+1:]
		}
		tests = append(tests, Test{outer, inner, inner, jcstressWord + " " + name + " " + id})
	}
	if err != nil || len(tests) > 0 {
		return tests, err
	}
	word := junit4Word
	found, err := junit.Find4(e, class)
	if err == nil && len(found) == 0 {
		word = junit5Word
		found, err = junit.Find5(e, class)
	}
	for _, t := range found {
		tests = append(tests, Test{t.Class, t.Name, t.Method, word + " " + name + " " + t.ID})
	}
	return tests, err
}

// Target returns the target for the subject of a token.
func Target(subject string) sim.Target {
	word, rest, _ := strings.Cut(subject, " ")
	name, id, _ := strings.Cut(rest, " ")
	return func(e native.Env, _ *vm.Directed) (sim.Program, error) {
		class, err := upcall.Load(e, name)
		switch {
		case err != nil:
			return nil, err
		case word == jcstressWord:
			return jcstress.Prepare(e, id)
		case word == junit4Word:
			return junit.Prepare4(e, class, id)
		case word == junit5Word:
			return junit.Prepare5(e, id)
		default:
			return nil, fmt.Errorf("the token is for a kind of test that this weft does not know: %q", word)
		}
	}
}

// Check explores each test, and tells done of its result. If ctx ends, the tests that have not begun are left out.
func Check(ctx context.Context, c stress.Config, selection string, done func(Result)) (*Report, error) {
	tests, err := Find(c.VM, selection)
	if err != nil {
		return nil, err
	}
	report := &Report{Selection: selection}
	for _, test := range tests {
		if report.Interrupted = ctx.Err() != nil; report.Interrupted {
			break
		}
		result, err := check(ctx, c, test)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", test, err)
		}
		report.Tests = append(report.Tests, result)
		done(result)
	}
	return report, nil
}

func check(ctx context.Context, c stress.Config, test Test) (Result, error) {
	c.Target, c.Subject = Target(test.subject), test.subject
	report, err := Complete(stress.Check(ctx, c))
	if err != nil {
		return Result{}, err
	}
	report.Program, report.Subject = test.String(), ""
	return Result{Class: test.Class, Name: test.Name, Report: report}, nil
}

// runnerFrames matches the frames of a stack trace from JUnit's call of a test downward.
var runnerFrames = regexp.MustCompile(`(\n\tat (jdk\.internal|java\.lang)\.reflect\..*)+\n\tat (org\.)?junit\..*(\n\tat .*)*`)

// Complete takes the framework's frames out of the report of a check or a replay of a [Target].
func Complete(r *stress.Report, err error) (*stress.Report, error) {
	for i := 0; err == nil && i < len(r.Failures); i++ {
		r.Failures[i].Message = runnerFrames.ReplaceAllString(r.Failures[i].Message, "")
	}
	return r, err
}
