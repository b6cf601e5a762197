package loader

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// JaCoCo knows a class by a checksum of its file, so nothing less than the same bytes will do.
func TestClassFilesAreRebuiltExactly(t *testing.T) {
	f, checked := newFixture(t), 0
	for _, name := range []string{"java/lang/Math", "java/util/stream/Collectors", "java/lang/CharacterData00", "java/time/Instant"} {
		_, err := f.BootClass(f.main, name)
		require.NoError(t, err)
	}
	for c := range f.Classes() {
		if IsModifiable(c) {
			want, err := f.image.Read(javaBaseName, c.Name.Get().String(), ".class")
			require.NoError(t, err)
			require.Equal(t, want, ClassFile(c), c.String())
			checked++
		}
	}
	require.Greater(t, checked, 20)
}
