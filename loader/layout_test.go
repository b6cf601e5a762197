package loader

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/internal/classwriter"
	"github.com/weft-jvm/weft/internal/seeded"
)

// checkPlaces requires aligned fields that lie apart in [start, end), and returns the references' offsets.
func checkPlaces(t *rapid.T, fields []*core.Field, start, end uint32) (references []uint32) {
	slices.SortFunc(fields, func(a, b *core.Field) int { return int(a.Offset) - int(b.Offset) })
	waste, next := uint32(0), start
	for _, f := range fields {
		size := uint32(f.Kind.Size())
		require.True(t, f.Offset%size == 0 && f.Offset >= next, "field %v at %d", f.Name.Get(), f.Offset)
		waste, next = waste+f.Offset-next, f.Offset+size
		if f.Kind == core.Reference {
			references = append(references, f.Offset)
		}
	}
	require.Equal(t, core.AlignUp(next, core.ObjectAlignment), end)
	require.Less(t, waste, uint32(8), "gaps were not reused")
	return references
}

func TestFieldsArePackedAndTraced(t *testing.T) {
	f, serial := newFixture(t), 0
	descriptors := rapid.SliceOfN(rapid.SampledFrom([]string{"Z", "B", "C", "S", "I", "F", "J", "D", "[I", "La;"}), 0, 6)
	seeded.Check(t, 200, func(t *rapid.T) {
		super, instance := objectName, []*core.Field(nil)
		for range rapid.IntRange(1, 5).Draw(t, "depth") {
			serial++
			file := classwriter.New(core.AccPublic, fmt.Sprint("C", serial), super)
			for i, descriptor := range descriptors.Draw(t, "fields") {
				file.Field(0, fmt.Sprint("i", i), descriptor)
			}
			for i, descriptor := range descriptors.Draw(t, "statics") {
				file.Field(core.AccStatic, fmt.Sprint("s", i), descriptor)
			}
			c, statics := f.mustDefine(t, file), []*core.Field(nil)
			for i := range c.Fields.All() {
				if field := &c.Fields.All()[i]; field.IsStatic() {
					statics = append(statics, field)
				} else {
					instance = append(instance, field)
				}
			}
			require.True(t, slices.Equal(checkPlaces(t, instance, core.FieldsOffset, c.InstanceSize), c.RefOffsets.All()))
			references := checkPlaces(t, statics, f.Known.Class.InstanceSize, c.MirrorSize)
			require.Len(t, references, int(c.StaticRefCount))
			for i, offset := range references {
				require.Equal(t, c.StaticRefStart+4*uint32(i), offset)
			}
			super = file.Name
		}
	})
}

func TestLayoutsThatTheVMAssumes(t *testing.T) {
	f := newFixture(t)
	assert.EqualValues(t, core.MirroredClassOffset, FindField(f.Known.Class, recordField).Offset)
	assert.Same(t, f.Known.Object, f.arena.Mirrored(f.mirror(f.Known.Object).Ref()))
	for kind := core.Boolean; kind <= core.Long; kind++ {
		box := f.mustLoad(t, boxNames[kind])
		assert.Equal(t, kind, box.Boxed)
		assert.EqualValues(t, boxOffset(kind), FindField(box, "value").Offset, kind)
	}
	weak := f.mustLoad(t, "java/util/WeakHashMap$Entry")
	assert.Equal(t, core.ShapeWeak, weak.Shape)
	assert.Contains(t, weak.RefOffsets.All(), FindField(weak, "queue").Offset)
	assert.NotContains(t, weak.RefOffsets.All(), FindField(weak, "referent").Offset)
	assert.NotContains(t, weak.RefOffsets.All(), FindField(weak, "discovered").Offset)
	assert.Greater(t, f.mustLoad(t, "java/util/concurrent/atomic/Striped64$Cell").InstanceSize, uint32(contendedPadding))
}

func TestTraitsOfTheJDK(t *testing.T) {
	f := newFixture(t)
	assert.True(t, FindField(f.Known.String, "value").Is(core.Stable))
	assert.True(t, FindMethod(f.Known.Object, "hashCode", "()I").Is(core.Intrinsic))
	assert.True(t, FindMethod(f.Known.Class, "forName", "(Ljava/lang/String;)Ljava/lang/Class;").Is(core.CallerSensitive))
	assert.True(t, f.mustLoad(t, "java/util/Stack").Is(core.Cloneable))
	assert.False(t, f.mustLoad(t, "java/lang/Enum").Is(core.HasFinalizer|core.Cloneable))
	assert.True(t, f.mustLoad(t, methodHandleName).Is(core.TrustedFinals))
	assert.False(t, f.mustLoad(t, "java/lang/invoke/CallSite").Is(core.TrustedFinals))
	assert.Equal(t, "String.java", SourceFile(f.Known.String))
}
