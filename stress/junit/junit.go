// Package junit runs JUnit 4 and JUnit 5 tests with the user's own JUnit, so that fixtures, rules, runners and
// extensions behave as they do in a build.
//
// Invariants:
//   - A test is discovered before the checkpoint, and executed in each run together with its class's fixtures.
//   - A run ends with the test: as under a build tool, threads that it leaves behind are no failure.
package junit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/stress/upcall"
	"github.com/weft-jvm/weft/vm/native"
)

// The outcomes of a run that does not fail.
const (
	Passed = "passed"
	// Skipped is that of a test that is disabled, or whose assumption does not hold.
	Skipped = "skipped"
)

// Test names a test.
type Test struct {
	// Class and Name are for people. Method is Name without the parameters of one invocation.
	Class, Name, Method string
	// ID is what the framework that found it needs to run it.
	ID string
}

// conclude ends a run as JUnit has judged it.
func conclude(r sim.Run, c *upcall.Chain, thrown core.Handle, passed bool) error {
	switch {
	case c.Err != nil:
		return c.Err
	case !thrown.IsNull():
		return r.Throw(thrown)
	case passed:
		r.SetOutcome(Passed)
	default:
		r.SetOutcome(Skipped)
	}
	return r.Finish()
}

func has(e native.Env, class string) bool {
	_, err := upcall.Load(e, class)
	return err == nil
}

// Find4 lists the JUnit 4 tests of a class.
func Find4(e native.Env, class *core.Class) (tests []Test, err error) {
	if !isJUnit4(class) {
		return nil, nil
	}
	if !has(e, "org.junit.runner.Request") {
		return nil, fmt.Errorf("%v is a JUnit 4 test, but JUnit 4 is not on the class path", class)
	}
	c := &upcall.Chain{Env: e}
	_, leaves := describe4(c, class)
	for _, leaf := range leaves {
		name := c.Text(c.Call(leaf, "getMethodName"))
		method, _, _ := strings.Cut(name, "[")
		tests = append(tests, Test{Class: c.Text(c.Call(leaf, "getClassName")), Name: name, Method: method, ID: c.Text(leaf)})
	}
	return tests, c.Err
}

func isJUnit4(class *core.Class) bool {
	for m := range upcall.Methods(class) {
		owner := m.Class.Get()
		if upcall.MethodAnnotations(m).Has("org.junit.Test") || upcall.ClassAnnotations(owner).Has("org.junit.runner.RunWith") ||
			owner.String() == "junit.framework.TestCase" {
			return true
		}
	}
	return false
}

// describe4 returns the request for a class, and the description of each of its tests.
func describe4(c *upcall.Chain, class *core.Class) (request core.Handle, leaves []core.Handle) {
	request = c.Static("org.junit.runner.Request", "aClass", c.Mirror(class))
	var visit func(description core.Handle)
	visit = func(description core.Handle) {
		if c.Primitive(c.Call(description, "isTest")).Bool() {
			leaves = append(leaves, description)
		}
		for _, child := range c.Elements(c.Call(description, "getChildren")) {
			visit(child)
		}
	}
	visit(c.Call(c.Call(request, "getRunner"), "getDescription"))
	return request, leaves
}

// Prepare4 returns the program that runs a JUnit 4 test of a class once.
func Prepare4(e native.Env, class *core.Class, id string) (sim.Program, error) {
	c := &upcall.Chain{Env: e}
	request, leaves := describe4(c, class)
	i := slices.IndexFunc(leaves, func(leaf core.Handle) bool { return c.Text(leaf) == id })
	if i < 0 {
		return nil, errors.Join(c.Err, fmt.Errorf("%v has no test %s", class, id))
	}
	runner := c.Call(c.Call(request, "filterWith(Lorg/junit/runner/Description;", leaves[i]), "getRunner")
	junit := c.New("org.junit.runner.JUnitCore")
	runnerRoot, junitRoot := e.Arena.NewRoot(runner.Ref()), e.Arena.NewRoot(junit.Ref())
	return func(r sim.Run) error {
		c := &upcall.Chain{Env: r.Env}
		result := c.Call(r.Arena.Handle(junitRoot), "run(Lorg/junit/runner/Runner;", r.Arena.Handle(runnerRoot))
		var thrown core.Handle
		if failures := c.Elements(c.Call(result, "getFailures")); len(failures) > 0 {
			thrown = c.Call(failures[0], "getException")
		}
		ran := c.Primitive(c.Call(result, "getRunCount")).Int()
		if c.Err == nil && c.Has(result, "getAssumptionFailureCount") { // since 4.13
			ran -= c.Primitive(c.Call(result, "getAssumptionFailureCount")).Int()
		}
		return conclude(r, c, thrown, ran > 0)
	}, c.Err
}

const (
	launcherFactory = "org.junit.platform.launcher.core.LauncherFactory"
	selectors       = "org.junit.platform.engine.discovery.DiscoverySelectors"
	// plainID matches the id of a test that is not nested and has no parameters.
	plainID = `^\[engine:junit-jupiter\]/\[class:([^\]]+)\]/\[method:([^(]+)\(\)\]$`
)

// Find5 lists the JUnit 5 tests of a class. A parameterized test, a repeated one and a factory each count as one.
func Find5(e native.Env, class *core.Class) (tests []Test, err error) {
	if !has(e, "org.junit.jupiter.api.Test") {
		return nil, nil
	}
	if err := check5(e); err != nil {
		return nil, err
	}
	c := &upcall.Chain{Env: e}
	_, plan := discover5(c, c.Static(selectors, "selectClass(Ljava/lang/Class;)", c.Mirror(class)))
	for _, root := range c.Elements(c.Call(plan, "getRoots")) {
		for _, node := range c.Elements(c.Call(plan, "getDescendants", root)) {
			source := c.Call(c.Call(node, "getSource"), "orElse(", core.Handle{})
			if !source.IsNull() && c.Has(source, "getMethodName") {
				name := c.Text(c.Call(source, "getMethodName"))
				tests = append(tests, Test{Class: c.Text(c.Call(source, "getClassName")), Name: name, Method: name, ID: c.Text(c.Call(node, "getUniqueId()"))})
			}
		}
	}
	return tests, c.Err
}

func check5(e native.Env) error {
	for _, need := range [...][2]string{{launcherFactory, "junit-platform-launcher"}, {"org.junit.jupiter.engine.JupiterTestEngine", "junit-jupiter-engine"}} {
		if !has(e, need[0]) {
			return fmt.Errorf("to run JUnit 5 tests, add %s to the class path", need[1])
		}
	}
	return nil
}

// discover5 makes a launcher that has Jupiter alone, and none of the listeners with which a build tool
// hears of tests.
func discover5(c *upcall.Chain, selector core.Handle) (launcher, plan core.Handle) {
	config := c.Static("org.junit.platform.launcher.core.LauncherConfig", "builder")
	for _, automatic := range []string{"enableTestEngineAutoRegistration", "enableTestExecutionListenerAutoRegistration"} {
		c.Call(config, automatic, core.Handle{}) // null has the bits of false
	}
	c.Call(config, "addTestEngines", c.Array("org.junit.platform.engine.TestEngine", c.New("org.junit.jupiter.engine.JupiterTestEngine")))
	launcher = c.Static(launcherFactory, "create(L", c.Call(config, "build"))
	request := c.Static("org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder", "request")
	c.Call(request, "selectors([", c.Array("org.junit.platform.engine.DiscoverySelector", selector))
	c.Call(request, "configurationParameter(", c.String("junit.jupiter.execution.parallel.enabled"), c.String("false"))
	return launcher, c.Call(launcher, "discover", c.Call(request, "build"))
}

// Prepare5 returns the program that runs a JUnit 5 test once.
func Prepare5(e native.Env, id string) (sim.Program, error) {
	if err := check5(e); err != nil {
		return nil, err
	}
	c := &upcall.Chain{Env: e}
	launcher, plan := discover5(c, c.Static(selectors, "selectUniqueId(Ljava/lang/String;)", c.String(id)))
	if names := regexp.MustCompile(plainID).FindStringSubmatch(id); names != nil && c.Primitive(c.Call(plan, "containsTests")).Bool() {
		if class, err := upcall.Load(e, names[1]); err == nil {
			if plain := planPlain(c, class, names[2]); plain != nil {
				return plain.run, nil
			}
		}
	}
	listeners := c.Array("org.junit.platform.launcher.TestExecutionListener", c.New("org.junit.platform.launcher.listeners.SummaryGeneratingListener"))
	launcherRoot, planRoot, listenersRoot := e.Arena.NewRoot(launcher.Ref()), e.Arena.NewRoot(plan.Ref()), e.Arena.NewRoot(listeners.Ref())
	return func(r sim.Run) error {
		c, listeners := &upcall.Chain{Env: r.Env}, r.Arena.Handle(listenersRoot)
		c.Call(r.Arena.Handle(launcherRoot), "execute(Lorg/junit/platform/launcher/TestPlan;", r.Arena.Handle(planRoot), listeners)
		summary := c.Call(r.Element(listeners, 0), "getSummary")
		var thrown core.Handle
		if failures := c.Elements(c.Call(summary, "getFailures")); len(failures) > 0 {
			thrown = c.Call(failures[0], "getException")
		}
		return conclude(r, c, thrown, c.Primitive(c.Call(summary, "getTestsSucceededCount")).Long() > 0)
	}, c.Err
}
