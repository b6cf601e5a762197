package linear

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/stress/upcall"
	"github.com/weft-jvm/weft/vm/native"
)

// identityHashes matches what Object.toString prints of an identity, which no second object shares.
var identityHashes = regexp.MustCompile(`@[0-9a-f]+\b`)

// subject is the class under test in one VM.
type subject struct {
	name        string
	constructor *core.Method
	methods     []method
	team        *upcall.Team
	oracle      oracle

	// onReject is told of a history that no order explains. timed says that one would, but for the clock.
	onReject func(h history, timed bool)
}

func newSubject(e native.Env, name string) (*subject, error) {
	class, err := upcall.Load(e, name)
	if err != nil {
		return nil, err
	}
	constructor, err := upcall.Constructor(class)
	if err != nil {
		return nil, err
	}
	s := &subject{name: strings.Clone(class.String()), constructor: constructor, methods: findMethods(class)}
	names := make([]string, MostThreads)
	for i := range names {
		names[i] = threadName(i)
	}
	s.team, err = upcall.NewTeam(e, names...)
	return s, err
}

func (s *subject) operations() (all []Operation) {
	for _, m := range s.methods {
		all = append(all, m.Operation)
	}
	return all
}

// plan returns a history in which no call has been made.
func (s *subject) plan(scenario Scenario) (history, error) {
	if len(scenario.Threads) > MostThreads {
		return nil, fmt.Errorf("a scenario may have at most %d threads", MostThreads)
	}
	parts := scenario.parts()
	h := make(history, len(parts))
	for i, part := range parts {
		for j, call := range part {
			m, err := s.resolve(call)
			if err != nil {
				return nil, err
			}
			h[i] = append(h[i], &record{method: m, args: call.Args, part: i, place: j})
		}
	}
	return h, nil
}

func (s *subject) resolve(call Call) (found *method, err error) {
	for i := range s.methods {
		m := &s.methods[i]
		if len(m.Parameters) != len(call.Args) || !strings.HasPrefix(call.Method, m.Name) || call.Method != m.Name && call.Method != m.String() {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("%v may mean %v or %v: name the parameter types", call, found, m)
		}
		found = m
	}
	if found == nil {
		return nil, fmt.Errorf("%s has no public method for the call %v", s.name, call)
	}
	return found, nil
}

// run makes the calls of a scenario, and rejects the run if no order explains their results.
func (s *subject) run(r sim.Run, scenario Scenario) error {
	h, err := s.plan(scenario)
	if err != nil {
		return core.IllegalArgumentException.Errorf("%v", err)
	}
	object, err := upcall.New(r.Env, s.constructor)
	if err != nil {
		return err
	}
	var clock int64
	perform := func(r sim.Run, calls []*record) (err error) {
		for _, call := range calls {
			if err = r.Pause(); err != nil {
				return err
			}
			clock++
			call.began = clock
			r.Tell("calls %v", call)
			if call.result, err = invoke(r, object, call); err != nil {
				return err
			}
			r.Tell("%v: %s", call, call.result)
			clock++
			call.ended = clock
		}
		return nil
	}
	if err = perform(r, h[0]); err == nil {
		err = s.team.Run(r, len(scenario.Threads), func(r sim.Run, i int) error { return perform(r, h[1+i]) })
	}
	if err == nil {
		err = perform(r, h[len(h)-1])
	}
	if err != nil {
		return err
	}
	return s.judge(r, h)
}

func (s *subject) judge(r sim.Run, h history) error {
	explains := func(timed bool) (explained bool, err error) {
		err = r.Atomically(func() error {
			explained, err = s.oracle.explains(h, timed, func(q *sequence) error { return s.runAlone(r, q) })
			return err
		})
		return explained, err
	}
	timed := r.IsSequentiallyConsistent()
	explained, err := explains(timed)
	if err != nil {
		return err
	}
	if explained {
		r.SetOutcome("linearizable")
		return r.Finish()
	}
	if timed {
		if timed, err = explains(false); err != nil {
			return err
		}
	}
	s.onReject(h, timed)
	message := fmt.Sprintf("No order of these calls on a new %s gives their results:\n%v", s.name, h)
	if timed {
		for _, pair := range h.precedences() {
			message += fmt.Sprintf("\n    (%v on %s ended before %v on %s began)", pair[0], h.nameOf(pair[0].part), pair[1], h.nameOf(pair[1].part))
		}
	}
	return r.Reject(message)
}

// runAlone makes the calls of a sequence on a new object.
func (s *subject) runAlone(r sim.Run, last *sequence) error {
	defer r.ReleaseHandles(r.HandleMark())
	var steps []*sequence
	for q := last; q.parent != nil; q = q.parent {
		steps = append(steps, q)
	}
	object, err := upcall.New(r.Env, s.constructor)
	for _, q := range slices.Backward(steps) {
		if err == nil {
			q.result, err = invoke(r, object, q.last)
		}
	}
	return err
}

// invoke makes a call, and returns its result or its exception as text that is not empty.
func invoke(r sim.Run, object core.Handle, call *record) (string, error) {
	defer r.ReleaseHandles(r.HandleMark())
	args := []native.Argument{native.Arg(object)}
	for i, n := range call.args {
		arg, err := valueTypes[call.method.Parameters[i]].argument(r.Env, n)
		if err != nil {
			return "", err
		}
		args = append(args, arg)
	}
	result, err := r.Invoke(call.method.record, args...)
	text := "void"
	if kind := upcall.ResultKind(call.method.record); err == nil && kind == core.Reference {
		text, err = describe(r.Env, object, r.NewHandle(result.Ref()))
	} else if err == nil && kind.IsFloating() {
		var box core.Handle
		if box, err = r.Hold(r.Loader.Box(r.Thread, kind, result)); err == nil {
			text, err = describe(r.Env, object, box)
		}
	} else if kind != core.Void {
		text = showPrimitive(kind, result)
	}
	if err == nil {
		return text, nil
	}
	thrown, err := upcall.Catch(r.Env, err)
	if err != nil {
		return "", err
	}
	name := r.ClassOf(thrown).String()
	return "throws " + name[strings.LastIndexByte(name, '.')+1:], nil
}

// describe renders a result so that equal results of two objects are equal texts. The method show of the
// printed test does the same.
func describe(e native.Env, receiver, result core.Handle) (string, error) {
	if result.IsNull() {
		return "null", nil
	}
	if result.Ref() == receiver.Ref() {
		return "this", nil
	}
	if kind, value := e.Loader.Unbox(result.Ref()); kind != core.Void && !kind.IsFloating() {
		return showPrimitive(kind, value), nil
	}
	c, class := upcall.Chain{Env: e}, e.ClassOf(result)
	if class == e.Loader.Known.String {
		return `"` + e.Loader.GoString(result.Ref()) + `"`, nil
	}
	text := c.Text(c.Static("java.util.Arrays", "deepToString([Ljava/lang/Object;)", c.Array("java.lang.Object", result)))
	if c.Err != nil {
		return "", c.Err
	}
	if text = identityHashes.ReplaceAllString(text[1:len(text)-1], ""); text == "" {
		text = `""`
	}
	return text, nil
}
