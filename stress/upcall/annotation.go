package upcall

import (
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader"
)

// Annotation is an annotation as the class file has it: defaults are not filled in, and its class need
// not be on the class path.
type Annotation struct {
	// Type is the name of its class, as Class.getName gives it.
	Type string
	// Texts holds, by element, strings and the names of classes and of enum constants. Numbers are left out.
	Texts map[string][]string
}

// Annotations lists annotations. Those that an annotation contains, as repeated ones are, follow it.
type Annotations []Annotation

// ClassAnnotations returns those that a class itself declares.
func ClassAnnotations(c *core.Class) Annotations { return readAnnotations(c, c.Attributes) }

// MethodAnnotations returns those of a method.
func MethodAnnotations(m *core.Method) Annotations {
	return readAnnotations(m.Class.Get(), m.Attributes)
}

// FieldAnnotations returns those of a field.
func FieldAnnotations(f *core.Field) Annotations { return readAnnotations(f.Class.Get(), f.Attributes) }

// Of returns those of one type.
func (all Annotations) Of(class string) Annotations {
	return slices.DeleteFunc(slices.Clone(all), func(a Annotation) bool { return a.Type != class })
}

// Has reports whether there is one of a type.
func (all Annotations) Has(class string) bool { return len(all.Of(class)) > 0 }

// Text returns the value of an element that has one, or "".
func (a Annotation) Text(element string) string { return strings.Join(a.Texts[element], "") }

func readAnnotations(c *core.Class, table core.Offset) Annotations {
	r := annotationReader{class: c, Reader: loader.Attribute(c, table, "RuntimeVisibleAnnotations")}
	for range r.U2() {
		r.annotation()
	}
	return r.found
}

type annotationReader struct {
	loader.Reader
	class *core.Class
	found Annotations
}

// text consumes an index of the pool. Nothing has checked it, since a damaged annotation does not keep a
// class from loading.
func (r *annotationReader) text() string {
	if i := r.Index(); loader.TagAt(r.class, i) == core.TagUtf8 {
		return strings.Clone(r.class.Utf8(i).String())
	}
	return ""
}

func (r *annotationReader) className() string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(r.text(), "L"), ";"), "/", ".")
}

func (r *annotationReader) annotation() {
	a := Annotation{Type: r.className(), Texts: map[string][]string{}}
	r.found = append(r.found, a)
	for n := r.U2(); n > 0 && len(r.Reader) > 0; n-- {
		element := r.text()
		a.Texts[element] = r.value()
	}
}

func (r *annotationReader) value() (texts []string) {
	switch r.U1() {
	case 's':
		return []string{r.text()}
	case 'c':
		return []string{r.className()}
	case 'e':
		r.Index()
		return []string{r.text()}
	case '@':
		r.annotation()
	case '[':
		for n := r.U2(); n > 0 && len(r.Reader) > 0; n-- {
			texts = append(texts, r.value()...)
		}
	default:
		r.Index()
	}
	return texts
}
