package loader

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/bytecode"
	"github.com/weft-jvm/weft/internal/classwriter"
	"github.com/weft-jvm/weft/internal/seeded"
	"github.com/weft-jvm/weft/threads"
)

func TestSymbolsAndTablesSurviveGrowth(t *testing.T) {
	f := newFixture(t)
	symbols, byName := make([]*core.Symbol, initialSymbolSlots), core.New[table[core.Symbol]](f.arena)
	for i := range symbols {
		symbols[i] = f.Intern(fmt.Sprint("symbol ", i))
		byName.put(f.arena, keyOf(byName, symbols[i]), symbols[i/2])
	}
	for i, symbol := range symbols {
		if intern(f.Loader, nil, fmt.Append(nil, "symbol ", i)) != symbol || byName.get(keyOf(byName, symbol)) != symbols[i/2] {
			require.FailNow(t, "lost", "%v", symbol)
		}
	}
	assert.Nil(t, f.symbol("symbol"))
	assert.Nil(t, byName.get(keyOf(symbols[0], byName)))
}

func TestStringsKeepEveryUnit(t *testing.T) {
	f := newFixture(t)
	unit := rapid.OneOf(rapid.Uint16Max(0x7f), rapid.Uint16Max(0x100), rapid.Uint16Range(0xd7ff, 0xe000), rapid.Uint16())
	seeded.Check(t, 500, func(t *rapid.T) {
		units := rapid.SliceOfN(unit, 0, 12).Draw(t, "units")
		original, err := f.NewStringOf(f.main, units)
		require.NoError(t, err)
		require.True(t, slices.Equal(units, f.stringUnits(original)))
		require.Equal(t, len(units) > 0 && slices.Max(units) > 0xff, f.isWide(original))
		interned, err := f.InternString(f.main, f.main.NewHandle(original))
		require.NoError(t, err)
		for _, text := range []string{f.GoString(original), f.NameString(original)} {
			again, err := f.InternText(f.main, text)
			require.NoError(t, err)
			require.Equal(t, interned, again.Ref())
		}
	})
	s, err := f.NewString(f.main, "\x00é𝒳")
	require.NoError(t, err)
	assert.Equal(t, "\x00é𝒳", f.GoString(s))
	assert.Equal(t, "\xc0\x80é\xed\xa0\xb5\xed\xb2\xb3", f.NameString(s))
}

// A file that passes the format checks must be safe to build and to read every attribute of.
func TestDamagedClassesNeverPanic(t *testing.T) {
	f := newFixture(t)
	names := []string{"java/util/Map$Entry", "java/lang/constant/ConstantDesc", "java/util/Optional", "java/lang/Thread$State"}
	defined := 0
	seeded.Check(t, 3000, func(t *rapid.T) {
		file, err := f.image.Read(javaBaseName, rapid.SampledFrom(names).Draw(t, "class"), ".class")
		require.NoError(t, err)
		file = slices.Clone(file)
		for range rapid.IntRange(1, 2).Draw(t, "changes") {
			file[rapid.Uint32().Draw(t, "at")*2654435761%uint32(len(file))] = rapid.Byte().Draw(t, "byte")
		}
		c, err := f.Define(f.main, Definition{Loader: &f.boot, Bytes: file, Hidden: true})
		if err != nil {
			require.True(t, core.IsJavaException(err), "%v", err)
			return
		}
		defined++
		_, _, _ = SourceFile(c), RecordComponents(c), slices.Collect(InnerClasses(c))
		for i := range c.Methods.All() {
			m := &c.Methods.All()[i]
			_, _ = LineAt(m, 0), LocalName(m, 0, 0)
		}
		for i := range core.PoolIndex(c.Pool.Len + 1) {
			if f.ResolvesQuietly(c, i); TagAt(c, i) == core.TagInvokeDynamic {
				entry := f.bootstrapEntry(c, int(c.Pool.All()[i].First))
				require.Equal(t, core.TagMethodHandle, TagAt(c, entry.Index()))
			}
		}
	})
	assert.NotZero(t, defined)
}

func TestRacingLoadsAgree(t *testing.T) {
	f := newFixture(t)
	names := []string{"java/util/concurrent/ConcurrentSkipListMap", "[[Ljava/util/TreeMap;", "java/util/LinkedList", "java/time/ZonedDateTime"}
	var seen [4][]core.ClassID
	f.inParallel(t, len(seen), func(thread *threads.Thread, i int) {
		for _, name := range names {
			c, err := f.BootClass(thread, name)
			assert.NoError(t, err)
			seen[i] = append(seen[i], c.ID())
		}
	})
	assert.Equal(t, seen[:3], seen[1:])
	listed := map[string]bool{}
	for c := range f.Classes() {
		assert.False(t, listed[c.String()], "%v is listed twice", c)
		listed[c.String()] = true
	}
}

func withInitializer(c *classwriter.Class) *classwriter.Class {
	c.Method(core.AccStatic, core.InitializerName, "()V").Op(bytecode.Return)
	return c
}

func TestInitializerRunsOnceAndOthersWait(t *testing.T) {
	f := newFixture(t)
	parent := f.mustDefine(t, withInitializer(classwriter.New(core.AccPublic, "Parent", objectName)))
	child := f.mustDefine(t, withInitializer(classwriter.New(core.AccPublic, "Child", "Parent")))
	var order []string
	var arrived atomic.Int32
	const count = 6
	f.run = func(thread *threads.Thread, m *core.Method) error {
		for arrived.Load() < count {
			assert.NoError(t, thread.Yield())
		}
		order = append(order, m.Class.Get().String())
		return f.Initialize(thread, child) // a recursive request returns at once
	}
	f.inParallel(t, count, func(thread *threads.Thread, _ int) {
		arrived.Inc()
		assert.NoError(t, f.Initialize(thread, child))
		assert.True(t, parent.IsInitialized() && child.IsInitialized())
	})
	assert.Equal(t, []string{"Parent", "Child"}, order)
}

func TestFailedInitializerIsNotRetried(t *testing.T) {
	f := newFixture(t)
	c := f.mustDefine(t, withInitializer(classwriter.New(core.AccPublic, "p/Broken", objectName)))
	failure := errors.New("failure")
	f.run = func(*threads.Thread, *core.Method) error { return failure }
	assert.Same(t, failure, f.Initialize(f.main, c))
	assert.EqualError(t, f.Initialize(f.main, c), "java.lang.NoClassDefFoundError: Could not initialize class p.Broken")
}

// watcher records what the compiler would be told.
type watcher struct {
	*fixture
	events []string
}

func (*watcher) Redefined() {}

func (w *watcher) SubtypeAdded(_ *threads.Thread, c *core.Class) {
	inherited := FindMethod(c.Super.Get(), "m", "()V")
	overrides := inherited != nil && inherited.Overridden.Load()
	w.events = append(w.events, fmt.Sprint(c, " overrides: ", overrides, ", visible: ", w.FindLoaded(&w.boot, c.String()) != nil))
}

func TestDependentsHearBeforeTheClassIsVisible(t *testing.T) {
	w := &watcher{fixture: newFixture(t)}
	w.SetDependents(w)
	for _, pair := range [][2]string{{"A", objectName}, {"B", "A"}, {"C", "A"}} {
		file := classwriter.New(core.AccPublic, pair[0], pair[1])
		file.Method(core.AccPublic, "m", "()V").Op(bytecode.Return)
		w.mustDefine(t, file)
	}
	assert.Equal(t, []string{
		"A overrides: false, visible: false", "B overrides: true, visible: false", "C overrides: true, visible: false",
	}, w.events)
}

func TestQuietResolutionLoadsNothing(t *testing.T) {
	f := newFixture(t)
	const late = "java/util/BitSet"
	file := classwriter.New(core.AccPublic, "User", objectName)
	code := file.Method(core.AccStatic, "m", "()V")
	code.Use(bytecode.Invokestatic, classwriter.Member{Class: late, Name: "valueOf", Descriptor: "([J)L" + late + ";"})
	code.Use(bytecode.Getstatic, classwriter.Member{Class: late, Name: "WORD_MASK", Descriptor: "J"})
	code.Op(bytecode.Return)
	c := f.mustDefine(t, file)
	operand := func(bci int) core.PoolIndex {
		in, err := bytecode.Read(c.Methods.All()[0].Code.All(), bci)
		require.NoError(t, err)
		return core.PoolIndex(in.Index)
	}
	assert.False(t, f.ResolvesQuietly(c, operand(0)))
	assert.Nil(t, f.FindLoaded(&f.boot, late))
	f.mustLoad(t, late)
	assert.True(t, f.ResolvesQuietly(c, operand(0)))
	assert.False(t, f.ResolvesQuietly(c, operand(3)), "the field is private")
}

func TestBootPathHasFoldersAndJars(t *testing.T) {
	f, folder := newFixture(t), filepath.Join(t.TempDir(), "a földer")
	f.adopt(&f.javaBase, f.mirror(f.Known.Object).Ref()) // any object ends the time when all is java.base
	require.NoError(t, os.MkdirAll(filepath.Join(folder, "p"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "p", "A.class"), classwriter.New(core.AccPublic, "p/A", "q/B").Bytes(), 0o644))
	jar, err := os.Create(filepath.Join(folder, "b.jar"))
	require.NoError(t, err)
	archive := zip.NewWriter(jar)
	entry, err := archive.Create("q/B.class")
	require.NoError(t, err)
	_, err = entry.Write(classwriter.New(core.AccPublic, "q/B", objectName).Bytes())
	require.NoError(t, errors.Join(err, archive.Close(), jar.Close()))
	f.javaBase.Open.Store(true)

	for _, path := range []string{filepath.Join(folder, "absent"), folder, jar.Name()} {
		f.AppendToBootPath(path)
	}
	assert.Equal(t, "q.B", f.mustLoad(t, "p/A").Super.Get().String())
	assert.Equal(t, jar.Name(), f.BootPackageLocation("q"))
	_, err = f.BootClass(f.main, "p/Absent")
	assert.EqualError(t, err, "java.lang.NoClassDefFoundError: p/Absent")
}
