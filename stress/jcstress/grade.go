package jcstress

import (
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/stress/upcall"
	"github.com/weft-jvm/weft/vm/native"
)

// grade is what an @Outcome says of the outcomes that match a regular expression.
type grade struct{ pattern, expect, description string }

func (g grade) isForbidden() bool { return !strings.HasPrefix(g.expect, "ACCEPTABLE") }

func (g grade) label(outcome string) string {
	if g.expect == "ACCEPTABLE_INTERESTING" {
		return outcome + " (interesting)"
	}
	return outcome
}

// grading holds a test's grades.
type grading struct {
	grades    []grade
	otherwise grade
	known     map[string]grade
}

func readGrading(e native.Env, class *core.Class) (*grading, error) {
	g := &grading{otherwise: grade{description: "No @Outcome mentions it."}, known: map[string]grade{}}
	for _, meta := range upcall.ClassAnnotations(class).Of(annotations + "JCStressMeta") {
		shared, err := upcall.Load(e, meta.Text("value"))
		if err != nil {
			return nil, err
		}
		g.read(shared)
	}
	g.read(class)
	return g, nil
}

// read adds the outcomes of a class or, if it declares none, those that it inherits.
func (g *grading) read(class *core.Class) {
	var outcomes upcall.Annotations
	for ; class != nil && len(outcomes) == 0; class = class.Super.Get() {
		outcomes = upcall.ClassAnnotations(class).Of(annotations + "Outcome")
	}
	for _, outcome := range outcomes {
		patterns := outcome.Texts["id"]
		if len(patterns) == 0 {
			patterns = []string{""}
		}
		for _, pattern := range patterns {
			if next := (grade{pattern, outcome.Text("expect"), outcome.Text("desc")}); pattern == "" {
				g.otherwise = next
			} else {
				g.grades = append(g.grades, next)
			}
		}
	}
}

func (g *grading) grade(e native.Env, outcome string) (found grade, err error) {
	found, known := g.known[outcome]
	if !known {
		if found, err = g.match(e, outcome); err == nil {
			g.known[outcome] = found
		}
	}
	return found, err
}

// match prefers an id that is the outcome itself. The others are Java's regular expressions, which Go's are not.
func (g *grading) match(e native.Env, outcome string) (grade, error) {
	for _, candidate := range g.grades {
		if candidate.pattern == outcome {
			return candidate, nil
		}
	}
	c := upcall.Chain{Env: e}
	for _, candidate := range g.grades {
		if c.Primitive(c.Call(c.String(outcome), "matches", c.String(candidate.pattern))).Bool() {
			return candidate, nil
		}
	}
	return g.otherwise, c.Err
}
