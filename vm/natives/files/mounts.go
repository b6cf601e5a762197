package files

import (
	"os"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

// mountTable is the FILE of setmntent(3).
type mountTable struct {
	lines []string
	next  int
}

func (t *mountTable) nextLine() (string, bool) {
	if t.next == len(t.lines) {
		return "", false
	}
	t.next++
	return t.lines[t.next-1], true
}

// nextEntry returns the device, directory, type and options of the next mount.
func (t *mountTable) nextEntry() (entry [4]string, ok bool) {
	for {
		line, ok := t.nextLine()
		if !ok {
			return entry, false
		}
		words := strings.FieldsFunc(line, func(c rune) bool { return c == ' ' || c == '\t' || c == '\n' })
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		copy(entry[:], words)
		for i, word := range entry {
			if strings.Contains(word, `\`) {
				entry[i] = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`, `\\`, `\`).Replace(word)
			}
		}
		return entry, true
	}
}

func (s *dispatcher) bindLines(c *native.Class) {
	native.Func1(c, "getlinelen", func(_ native.Env, handle int64) (int32, error) {
		table, err := s.mountTables.Get(handle)
		if err == nil {
			if line, ok := table.nextLine(); ok {
				return int32(len(line)), nil
			}
		}
		return posix.EndOfFile, err
	})
	native.Proc1(c, "rewind", func(_ native.Env, handle int64) error {
		table, err := s.mountTables.Get(handle)
		if err == nil {
			table.next = 0
		}
		return err
	})
}

func (s *dispatcher) bindMounts(c *native.Class) {
	c.Nothing("init")
	native.Func2(c, "setmntent0", func(e native.Env, path, _ core.Addr) (int64, error) {
		text, err := posix.Call(e, func() ([]byte, error) { return os.ReadFile(cString(path)) })
		if err != nil {
			return 0, s.fail(e, err)
		}
		return s.mountTables.Add(&mountTable{lines: slices.Collect(strings.Lines(string(text)))}), nil
	})
	native.Proc1(c, "endmntent", func(_ native.Env, handle int64) error {
		_, err := s.mountTables.Take(handle)
		return err
	})
	var fields []*native.Field[core.Handle]
	for _, name := range [...]string{"name", "dir", "fstype", "opts"} {
		fields = append(fields, native.FieldOf[core.Handle]("sun/nio/fs/UnixMountEntry", name))
	}
	native.Func4(c, "getmntent0", func(e native.Env, handle int64, object core.Handle, _ core.Addr, _ int32) (int32, error) {
		table, err := s.mountTables.Get(handle)
		if err != nil {
			return 0, err
		}
		entry, ok := table.nextEntry()
		if !ok {
			return posix.EndOfFile, nil
		}
		for i, field := range fields {
			word, err := e.NewBytes([]byte(entry[i]))
			if err != nil {
				return 0, err
			}
			field.Set(e, object, word)
		}
		return 0, nil
	})
}
