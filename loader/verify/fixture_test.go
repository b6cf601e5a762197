package verify_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft-jvm/weft/core"
	bc "github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/internal/classwriter"
	"github.com/weft-jvm/weft/loader"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// fixture is a loader that verifies, and cannot run code.
type fixture struct {
	*loader.Loader
	arena    *core.Arena
	registry *threads.Registry
	main     *threads.Thread
}

func openFixture(t testing.TB) *fixture {
	installed, err := jdk.Find()
	require.NoError(t, err)
	config, err := heap.Config{MaxSize: 256 << 20}.WithDefaults()
	require.NoError(t, err)
	f := &fixture{registry: threads.NewRegistry(threads.Config{Cores: 1})}
	f.arena, err = core.NewArena(config.Span())
	require.NoError(t, err)
	h, err := heap.New(f.arena, f.registry, config)
	require.NoError(t, err)
	f.Loader, err = loader.New(f.arena, h, monitor.New(h, f.registry, monitor.Config{}), installed)
	require.NoError(t, err)
	f.main, err = f.registry.NewThread(0, true)
	require.NoError(t, err)
	f.registry.Attach(f.main)
	require.NoError(t, f.Bootstrap(f.main))
	f.EnableVerifier(true)
	return f
}

func (f *fixture) close(t testing.TB) {
	f.registry.Detach(f.main)
	f.registry.Close()
	require.NoError(t, errors.Join(f.Close(), f.arena.Close()))
}

func newFixture(t testing.TB) *fixture {
	f := openFixture(t)
	t.Cleanup(func() { f.close(t) })
	return f
}

func (f *fixture) link(file []byte, hidden bool) (*core.Class, error) {
	c, err := f.Define(f.main, loader.Definition{Loader: f.LoaderOf(core.Null), Bytes: file, Hidden: hidden})
	if err != nil {
		return nil, err
	}
	return c, f.Link(f.main, c)
}

var abbreviations = strings.NewReplacer(
	"Object", "java/lang/Object", "String", "java/lang/String", "Integer", "java/lang/Integer", "Long", "java/lang/Long",
	"Number", "java/lang/Number", "Runnable", "java/lang/Runnable", "Cloneable", "java/lang/Cloneable", "Super", "java/util/AbstractList")

// assemble makes a class that extends Super and has an int field f and one method. The source is the method's
// name and descriptor, and then statements, with commas between all. A method called m is static, and This is
// the class. Besides instructions there are:
//
//	a:                   a label
//	a: I Object | null   a label with a stack map of the locals and the stack; new0 is what offset 0 made
//	catch a b c Class    a handler at c for the code from a to b
//	stack 1, locals 3    the limits, which are otherwise ample
//	bytes 1 2, maps 1 2  raw code, and a raw StackMapTable
func assemble(name string, version uint16, source string) []byte {
	c := classwriter.New(core.AccPublic|core.AccSuper|core.AccAbstract, name, abbreviations.Replace("Super"))
	c.Version = version
	c.Field(0, "f", "I")
	statements := strings.Split(strings.ReplaceAll(abbreviations.Replace(source), "This", name), ",")
	method, descriptor, _ := strings.Cut(statements[0], "(")
	access := core.AccPublic
	if method == "m" {
		access |= core.AccStatic
	}
	a := assembler{class: c, Code: c.Method(access, method, "("+descriptor), labels: map[string]classwriter.Label{}, locals: 4, lastFrame: -1}
	for _, statement := range statements[1:] {
		words := strings.Fields(statement)
		a.add(words[0], words[1:])
	}
	for a.NewLocal(core.Int) < a.locals-1 {
	}
	return c.Bytes()
}

type assembler struct {
	*classwriter.Code
	class             *classwriter.Class
	labels            map[string]classwriter.Label
	locals, lastFrame int
}

func (a *assembler) label(name string) classwriter.Label {
	if _, known := a.labels[name]; !known {
		a.labels[name] = a.NewLabel()
	}
	return a.labels[name]
}

func number(word string) int {
	n, _ := strconv.Atoi(word)
	return n
}

func (a *assembler) add(word string, args []string) {
	op := bc.Nop
	for op < bc.OpCount && op.String() != word {
		op++
	}
	switch {
	case strings.HasSuffix(word, ":"):
		if a.Bind(a.label(word[:len(word)-1])); len(args) > 0 {
			a.frame(args)
		}
	case word == "catch":
		a.Catch(a.label(args[0]), a.label(args[1]), a.label(args[2]), strings.Join(args[3:], ""))
	case word == "stack":
		a.MaxStack = uint16(number(args[0]))
	case word == "locals":
		a.locals = number(args[0])
	case word == "bytes":
		for _, b := range args {
			a.Op(bc.Op(number(b)))
		}
	case word == "maps":
		for _, b := range args {
			a.StackMaps = append(a.StackMaps, byte(number(b)))
		}
	case op == bc.OpCount:
		panic("no instruction is called " + word)
	case len(args) == 0:
		a.Op(op)
	case op.IsJump():
		a.Jump(op, a.label(args[0]))
	case op == bc.Ldc:
		a.Text(args[0])
	case op == bc.Iinc:
		a.Increment(number(args[0]), 1)
	case op >= bc.Getstatic && op <= bc.Invokeinterface:
		a.Use(op, classwriter.Member{Class: args[0], Name: args[1], Descriptor: args[2]})
	case op >= bc.New:
		a.Type(op, args[0])
	default:
		a.Local(op, number(args[0]))
	}
}

func (a *assembler) frame(types []string) {
	if a.StackMaps == nil {
		a.StackMaps = []byte{0, 0}
	}
	binary.BigEndian.PutUint16(a.StackMaps, binary.BigEndian.Uint16(a.StackMaps)+1)
	out := binary.BigEndian.AppendUint16(append(a.StackMaps, 255), uint16(a.Offset()-a.lastFrame-1))
	bar := slices.Index(types, "|")
	for _, part := range [][]string{types[:bar], types[bar+1:]} {
		out = binary.BigEndian.AppendUint16(out, uint16(len(part)))
		for _, t := range part {
			if tag := slices.Index([]string{"top", "I", "F", "D", "J", "null", "this"}, t); tag >= 0 {
				out = append(out, byte(tag))
			} else if offset, isNew := strings.CutPrefix(t, "new"); isNew {
				out = binary.BigEndian.AppendUint16(append(out, 8), uint16(number(offset)))
			} else {
				out = binary.BigEndian.AppendUint16(append(out, 7), a.class.ClassIndex(t))
			}
		}
	}
	a.StackMaps, a.lastFrame = out, a.Offset()
}
