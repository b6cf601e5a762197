// Package jcstress runs classes that carry the annotations of OpenJDK's jcstress. It reads them from the
// class file, so no annotation processor is needed.
//
// Invariants:
//   - An outcome is graded as jcstress grades it, and one that no annotation mentions is forbidden.
//   - The harness orders the actors after the state's constructor and before the arbiter, and in no other way.
package jcstress

import (
	"fmt"
	"slices"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/stress/upcall"
	"github.com/weft-jvm/weft/vm/native"
)

const annotations = "org.openjdk.jcstress.annotations."

// patience is the virtual time that the actor of a termination test has, after the signal.
const patience = 30 * time.Second

// Find returns the names of the tests among a class and the classes inside it.
func Find(e native.Env, c *core.Class) (tests []string, err error) {
	if upcall.ClassAnnotations(c).Has(annotations + "JCStressTest") {
		tests = append(tests, string([]byte(c.String())))
	}
	members, err := upcall.MemberClasses(e, c)
	for _, member := range members {
		found, err := Find(e, member)
		if err != nil {
			return nil, err
		}
		tests = append(tests, found...)
	}
	slices.Sort(tests)
	return tests, err
}

// test is a test in one VM.
type test struct {
	*grading
	// objects holds the constructors of the test and of each class that a method takes. The test's is the first.
	objects []*core.Method
	// result is the index of the result among the objects, or zero.
	result          int
	actors          []step
	arbiter, signal step
	team            *upcall.Team
}

// step is a method, and the indices of its receiver and arguments among the objects.
type step struct {
	method  *core.Method
	objects []int
}

// Prepare returns the program that runs a test once. It names each outcome with its grade.
func Prepare(e native.Env, name string) (sim.Program, error) {
	class, err := upcall.Load(e, name)
	if err != nil {
		return nil, err
	}
	t := new(test)
	if t.grading, err = readGrading(e, class); err != nil {
		return nil, err
	}
	if _, err = t.objectOf(class); err != nil {
		return nil, err
	}
	if err = t.findSteps(e, class); err != nil {
		return nil, err
	}
	var names []string
	for _, actor := range t.actors {
		names = append(names, upcall.NameOf(actor.method))
	}
	if t.team, err = upcall.NewTeam(e, names...); err != nil {
		return nil, err
	}
	terminates := slices.ContainsFunc(upcall.ClassAnnotations(class).Of(annotations+"JCStressTest"),
		func(a upcall.Annotation) bool { return a.Text("value") == "Termination" })
	switch {
	case terminates && (len(t.actors) != 1 || t.signal.method == nil):
		return nil, fmt.Errorf("%s is a termination test, so it needs one @Actor and one @Signal", name)
	case terminates:
		return t.runTermination, nil
	case len(t.actors) == 0:
		return nil, fmt.Errorf("%s has no @Actor", name)
	case t.result == 0:
		return nil, fmt.Errorf("no @Actor or @Arbiter of %s takes a @Result", name)
	default:
		return t.runContinuous, nil
	}
}

func (t *test) findSteps(e native.Env, class *core.Class) error {
	for m := range upcall.Methods(class) {
		marks := upcall.MethodAnnotations(m)
		if len(marks) == 0 || m.Access.Has(core.AccBridge) || loader.FindMethod(class, upcall.NameOf(m), m.Descriptor.Get().String()) != m {
			continue
		}
		var s *step
		switch {
		case marks.Has(annotations + "Actor"):
			t.actors = append(t.actors, step{})
			s = &t.actors[len(t.actors)-1]
		case marks.Has(annotations + "Arbiter"):
			s = &t.arbiter
		case marks.Has(annotations + "Signal"):
			s = &t.signal
		default:
			continue
		}
		if err := t.bind(e, s, m); err != nil {
			return err
		}
	}
	return nil
}

func (t *test) bind(e native.Env, s *step, m *core.Method) error {
	if s.method = m; !m.IsStatic() {
		s.objects = []int{0}
	}
	for parameter := range core.Parameters(m.Descriptor.Get().String()) {
		class, err := e.Loader.TypeOf(e.Thread, m.Class.Get(), parameter)
		if err != nil {
			return err
		}
		marks := upcall.ClassAnnotations(class)
		if !marks.Has(annotations+"Result") && !marks.Has(annotations+"State") {
			return fmt.Errorf("%v takes %s, which is neither a @State nor a @Result", m, core.SourceName(parameter))
		}
		i, err := t.objectOf(class)
		if err != nil {
			return err
		}
		if s.objects = append(s.objects, i); marks.Has(annotations + "Result") {
			t.result = i
		}
	}
	return nil
}

func (t *test) objectOf(class *core.Class) (int, error) {
	constructor, err := upcall.Constructor(class)
	if !slices.Contains(t.objects, constructor) {
		t.objects = append(t.objects, constructor)
	}
	return slices.Index(t.objects, constructor), err
}

func (t *test) instantiate(e native.Env) (objects []core.Handle, err error) {
	objects = make([]core.Handle, len(t.objects))
	for i := 0; i < len(objects) && err == nil; i++ {
		objects[i], err = upcall.New(e, t.objects[i])
	}
	return objects, err
}

func (s step) run(e native.Env, objects []core.Handle) error {
	args := make([]native.Argument, len(s.objects))
	for i, object := range s.objects {
		args[i] = native.Arg(objects[object])
	}
	_, err := e.Invoke(s.method, args...)
	return err
}

func (t *test) runContinuous(r sim.Run) error {
	objects, err := t.instantiate(r.Env)
	if err == nil {
		err = t.team.Run(r, len(t.actors), func(r sim.Run, i int) error { return t.actors[i].run(r.Env, objects) })
	}
	if err == nil && t.arbiter.method != nil {
		err = t.arbiter.run(r.Env, objects)
	}
	c := upcall.Chain{Env: r.Env, Err: err}
	outcome := c.Text(objects[t.result])
	if c.Err != nil {
		return c.Err
	}
	return t.judge(r, outcome)
}

func (t *test) runTermination(r sim.Run) error {
	objects, err := t.instantiate(r.Env)
	if err != nil {
		return err
	}
	outcome := "TERMINATED"
	catch := func(r sim.Run, s step) error {
		err := s.run(r.Env, objects)
		if core.IsJavaException(err) {
			outcome = "ERROR"
			_, err = upcall.Catch(r.Env, err)
		}
		return err
	}
	if err := t.team.Start(r, 0, func(r sim.Run) error { return catch(r, t.actors[0]) }); err != nil {
		return err
	}
	if err := r.Pause(); err != nil {
		return err
	}
	if err := catch(r, t.signal); err != nil {
		return err
	}
	if ended, err := t.team.Await(r, 0, patience); err != nil {
		return err
	} else if !ended {
		outcome = "STALE"
	}
	return t.judge(r, outcome)
}

func (t *test) judge(r sim.Run, outcome string) error {
	var g grade
	if err := r.Atomically(func() (err error) { g, err = t.grade(r.Env, outcome); return err }); err != nil {
		return err
	}
	if g.isForbidden() {
		return r.Reject(fmt.Sprintf("The outcome %s is forbidden. %s", outcome, g.description))
	}
	r.SetOutcome(g.label(outcome))
	return r.Finish()
}
