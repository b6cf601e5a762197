package flags

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Type is the type of a flag.
type Type uint8

// The types.
const (
	Bool Type = iota
	Number
	Size
	Fraction
	Text
)

var types = [...]struct{ name, placeholder string }{
	Bool: {"bool", ""}, Number: {"intx", "n"}, Size: {"size_t", "size"}, Fraction: {"double", "percent"}, Text: {"ccstr", "text"},
}

// String is HotSpot's name for the type.
func (t Type) String() string { return types[t].name }

// value ties a flag to the fields of [Options]. What get returns, set accepts, unless it is a default
// of zero that stands for a choice that the VM has yet to make.
type value interface {
	kind() Type
	get(*Options) string
	set(o *Options, text string) error
}

// offByDefault is a switch, and onByDefault one whose field says that it is off.
type (
	offByDefault func(*Options) *bool
	onByDefault  func(*Options) *bool
)

func (offByDefault) kind() Type                       { return Bool }
func (v offByDefault) get(o *Options) string          { return strconv.FormatBool(*v(o)) }
func (v offByDefault) set(o *Options, s string) error { return setSwitch(v(o), s, true) }

func (onByDefault) kind() Type                       { return Bool }
func (v onByDefault) get(o *Options) string          { return strconv.FormatBool(!*v(o)) }
func (v onByDefault) set(o *Options, s string) error { return setSwitch(v(o), s, false) }

func setSwitch(field *bool, text string, meansOn bool) error {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return errors.New("expected true or false (1 or 0)")
	}
	return set(field, on == meansOn)
}

// number is a whole number. A field of zero stands for standard, so a flag can be set to zero only if
// that is its default.
type number struct {
	field                 func(*Options) *int
	least, most, standard int
}

func (number) kind() Type                       { return Number }
func (v number) get(o *Options) string          { return strconv.Itoa(cmp.Or(*v.field(o), v.standard)) }
func (v number) set(o *Options, s string) error { return setNumber(v.field(o), s, v.least, v.most) }

func setNumber(field *int, text string, least, most int) error {
	n, err := parseSize(text)
	if err != nil || n < least || n > most {
		return fmt.Errorf("expected a number from %d to %d", least, most)
	}
	return set(field, n)
}

// size is a number of bytes.
type size number

func (size) kind() Type                       { return Size }
func (v size) get(o *Options) string          { return number(v).get(o) }
func (v size) set(o *Options, s string) error { return setSize(v.field(o), s, v.least, v.most) }

func setSize(field *int, text string, least, most int) error {
	n, err := parseSize(text)
	if err != nil {
		return err
	}
	if n < least || n > most {
		return fmt.Errorf("expected a size from %s to %s", spellSize(least), spellSize(most))
	}
	return set(field, n)
}

// parseSize reads a number, perhaps followed by k, m, g or t.
func parseSize(text string) (int, error) {
	shift := 0
	if last := len(text) - 1; last > 0 {
		if at := strings.IndexByte("kKmMgGtT", text[last]); at >= 0 {
			shift, text = 10*(at/2+1), text[:last]
		}
	}
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil || n > math.MaxInt>>shift {
		return 0, errors.New("expected a size such as 512k, 64m or 2g")
	}
	return int(n << shift), nil
}

func spellSize(n int) string {
	unit := 0
	for ; n != 0 && n%1024 == 0; n /= 1024 {
		unit++
	}
	return strconv.Itoa(n) + [...]string{"", "k", "m", "g", "t"}[unit]
}

// percentage is a share above zero.
type percentage struct {
	field    func(*Options) *float64
	standard float64
}

func (percentage) kind() Type { return Fraction }

func (v percentage) get(o *Options) string { return fmt.Sprintf("%f", cmp.Or(*v.field(o), v.standard)) }

func (v percentage) set(o *Options, s string) error {
	if percent, err := strconv.ParseFloat(s, 64); err == nil && 0 < percent && percent <= 100 {
		return set(v.field(o), percent)
	}
	return errors.New("expected a percentage above 0 and up to 100")
}

// text is any string.
type text func(*Options) *string

func (text) kind() Type                       { return Text }
func (v text) get(o *Options) string          { return *v(o) }
func (v text) set(o *Options, s string) error { return set(v(o), s) }

// The sizes that package threads gives a stack.
const minStackSize, defaultStackSize, maxStackSize = 64 << 10, 1 << 20, 1 << 30

// stackKilobytes is Options.StackSize in HotSpot's unit.
type stackKilobytes struct{}

func (stackKilobytes) kind() Type { return Number }

func (stackKilobytes) get(o *Options) string {
	return strconv.Itoa(cmp.Or(o.StackSize, defaultStackSize) >> 10)
}

func (stackKilobytes) set(o *Options, s string) error {
	kilobytes, err := parseSize(s)
	if err != nil {
		return err
	}
	return setStackSize(o, strconv.Itoa(min(kilobytes, maxStackSize))+"k")
}

func setStackSize(o *Options, text string) error {
	if size, err := parseSize(text); err == nil && size == 0 {
		return set(&o.StackSize, 0)
	}
	return setSize(&o.StackSize, text, minStackSize, maxStackSize)
}

// traceDepth is Options.MaxStackTraceDepth, where no limit is more frames than any stack holds.
type traceDepth struct{}

const defaultTraceDepth, anyTraceDepth = 1024, maxStackSize

func (traceDepth) kind() Type { return Number }

func (traceDepth) get(o *Options) string {
	return strconv.Itoa(cmp.Or(o.MaxStackTraceDepth, defaultTraceDepth) % anyTraceDepth)
}

func (traceDepth) set(o *Options, s string) error {
	err := setNumber(&o.MaxStackTraceDepth, s, 0, anyTraceDepth-1)
	o.MaxStackTraceDepth = cmp.Or(o.MaxStackTraceDepth, anyTraceDepth)
	return err
}

// directMemory is a limit that the class library enforces, and learns from a property.
type directMemory struct{}

const directMemoryProperty = "sun.nio.MaxDirectMemorySize"

func (directMemory) kind() Type { return Size }

func (directMemory) get(o *Options) string {
	limit, _ := o.Property(directMemoryProperty)
	return cmp.Or(limit, "0")
}

func (directMemory) set(o *Options, s string) error {
	limit, err := parseSize(s)
	if err != nil {
		return err
	}
	o.Properties = append(o.Properties, Property{directMemoryProperty, strconv.Itoa(limit)})
	return nil
}

// DefaultHalfLife is that of CounterHalfLifeTime.
const DefaultHalfLife = 30

// The values of [Options.CompilerLevel] that differ from those around them.
const (
	interpreterLevel = 1
	fullLevel        = 5
)

// compilerLevel can be set to zero, so its field holds one more.
type compilerLevel struct{}

func (compilerLevel) kind() Type { return Number }

func (compilerLevel) get(o *Options) string {
	return strconv.Itoa(cmp.Or(o.CompilerLevel, fullLevel) - 1)
}

func (compilerLevel) set(o *Options, s string) error {
	err := setNumber(&o.CompilerLevel, s, 0, fullLevel-1)
	if o.CompilerLevel++; err == nil && o.CompilerLevel == interpreterLevel {
		o.Execution = Interpreted
	}
	return err
}

// QuickCompiler reports whether the compiler is limited to its quick effort.
func (o *Options) QuickCompiler() bool { return o.CompilerLevel != 0 && o.CompilerLevel < fullLevel }
