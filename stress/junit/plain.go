package junit

import (
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/stress/sim"
	"github.com/weft-jvm/weft/stress/upcall"
	"github.com/weft-jvm/weft/vm/native"
)

// Jupiter's engine takes a hundred times as long as a small test, mostly to search for annotations. So a test
// for which it would only call the lifecycle methods is run without it. JUnit still finds and orders them.

const jupiter = "org.junit.jupiter.api."

// plainTest is a JUnit 5 test with no extension, condition, parameter or configuration.
type plainTest struct {
	constructor, test                          *core.Method
	beforeAll, beforeEach, afterEach, afterAll []*core.Method
}

// planPlain returns nil unless the method of that name is such a test.
func planPlain(c *upcall.Chain, class *core.Class, name string) *plainTest {
	constructor, err := upcall.Constructor(class)
	if err != nil || !isPlain(class) || isConfigured(c) {
		return nil
	}
	p, regular := &plainTest{constructor: constructor}, true
	annotated := func(annotation, order string, static bool) (methods []*core.Method) {
		marker, err := upcall.Load(c.Env, jupiter+annotation)
		if regular = regular && err == nil; !regular {
			return nil
		}
		mode := c.Static("org.junit.platform.commons.support.HierarchyTraversalMode", "valueOf(Ljava/lang/String;)", c.String(order))
		found := c.Static("org.junit.platform.commons.support.AnnotationSupport", "findAnnotatedMethods", c.Mirror(class), c.Mirror(marker), mode)
		for _, method := range c.Elements(found) {
			owner, name := c.Call(method, "getDeclaringClass"), c.Text(c.Call(method, "getName"))
			if c.Err != nil {
				return nil
			}
			m := loader.DeclaredMethod(c.Arena.Mirrored(owner.Ref()), name, "()V")
			if regular = regular && m != nil && m.IsStatic() == static && !m.Access.Has(core.AccPrivate) &&
				c.Primitive(c.Call(method, "getParameterCount")) == 0; regular {
				methods = append(methods, m)
			}
		}
		return methods
	}
	p.beforeAll, p.afterAll = annotated("BeforeAll", "TOP_DOWN", true), annotated("AfterAll", "BOTTOM_UP", true)
	p.beforeEach, p.afterEach = annotated("BeforeEach", "TOP_DOWN", false), annotated("AfterEach", "BOTTOM_UP", false)
	tests := annotated("Test", "TOP_DOWN", false)
	i := slices.IndexFunc(tests, func(m *core.Method) bool { return m.Name.Get().String() == name })
	if !regular || i < 0 || c.Err != nil {
		return nil
	}
	p.test = tests[i]
	if !slices.ContainsFunc(slices.Concat(p.beforeAll, p.beforeEach, p.afterEach, p.afterAll, tests[i:i+1], []*core.Method{constructor}),
		func(m *core.Method) bool { return !areInert(upcall.MethodAnnotations(m)) }) {
		return p
	}
	return nil
}

// isPlain reports whether a class has one constructor, and neither it nor its fields ask anything of JUnit.
func isPlain(class *core.Class) bool {
	constructors := 0
	for m := range upcall.Methods(class) {
		if m.Class.Get() == class && m.Name.Get().String() == core.ConstructorName {
			constructors++
		}
	}
	for c := range upcall.Supertypes(class) {
		if !c.Loader().IsBoot() && !areInert(upcall.ClassAnnotations(c)) {
			return false
		}
		for i := range c.Fields.All() {
			if !c.Loader().IsBoot() && !areInert(upcall.FieldAnnotations(&c.Fields.All()[i])) {
				return false
			}
		}
	}
	return constructors == 1
}

func areInert(annotations upcall.Annotations) bool {
	return !slices.ContainsFunc(annotations, func(a upcall.Annotation) bool {
		return !slices.Contains([]string{"Test", "BeforeAll", "BeforeEach", "AfterEach", "AfterAll", "DisplayName", "Tag", "Tags", "weft.junit.Stress"},
			strings.TrimPrefix(a.Type, jupiter))
	})
}

// isConfigured reports whether JUnit has any configuration parameter.
func isConfigured(c *upcall.Chain) bool {
	names := c.Elements(c.Call(c.Static("java.lang.System", "getProperties"), "stringPropertyNames"))
	return slices.ContainsFunc(names, func(name core.Handle) bool { return strings.HasPrefix(c.Text(name), "junit.") }) ||
		!c.Static("java.lang.ClassLoader", "getSystemResource(", c.String("junit-platform.properties")).IsNull()
}

// run is the test's program. The first exception fails it, unless that only says that an assumption does not hold.
func (p *plainTest) run(r sim.Run) error {
	c := &upcall.Chain{Env: r.Env}
	var instance, thrown core.Handle
	skipped := false
	judge := func(err error) (goesOn bool) {
		if err == nil {
			return true
		}
		if thrown, c.Err = upcall.Catch(r.Env, err); c.Err == nil && isAbortion(r.ClassOf(thrown)) {
			skipped, thrown = true, core.Handle{}
		}
		return false
	}
	call := func(m *core.Method) (goesOn bool) {
		if c.Err != nil || !thrown.IsNull() {
			return false
		}
		var err error
		if !m.IsStatic() {
			_, err = r.Invoke(r.ClassOf(instance).Select(m), native.Arg(instance))
		} else if err = r.Loader.Initialize(r.Thread, m.Class.Get()); err == nil {
			_, err = r.Invoke(m)
		}
		return judge(err)
	}
	all := func(methods []*core.Method) bool {
		return !slices.ContainsFunc(methods, func(m *core.Method) bool { return !call(m) })
	}
	construct := func() bool {
		var err error
		instance, err = upcall.New(r.Env, p.constructor)
		return judge(err)
	}
	if all(p.beforeAll) && construct() {
		if all(p.beforeEach) {
			call(p.test)
		}
		for _, m := range p.afterEach {
			call(m)
		}
		r.Interrupted(true) // as the engine does after each test
	}
	for _, m := range p.afterAll {
		call(m)
	}
	return conclude(r, c, thrown, !skipped)
}

func isAbortion(thrown *core.Class) bool {
	for c := range upcall.Supertypes(thrown) {
		if name := c.String(); name == "org.opentest4j.TestAbortedException" || name == "org.junit.internal.AssumptionViolatedException" {
			return true
		}
	}
	return false
}
