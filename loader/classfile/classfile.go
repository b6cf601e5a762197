// Package classfile parses class files and checks their format, as JVMS 4.1 to 4.8 describe.
//
// A parse copies nothing and, once its [File] has been used a few times, allocates nothing: it yields
// positions in the input. Attributes stay as they are, for whoever needs one to read it later.
//
// Invariants:
//   - Bad input gives a ClassFormatError, an UnsupportedClassVersionError or a NoClassDefFoundError,
//     never a panic.
//   - In a file that passes the checks, each pool index outside code and annotations names an entry of
//     the right kind, and each known attribute has the length that its content implies. The exception
//     is MethodParameters, whose names reflection must check.
//   - Instructions are not looked at.
package classfile

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/weft-jvm/weft/core"
)

// The class-file versions at which rules change.
const (
	OldestVersion = 45
	Java5         = 49
	Java6         = 50
	Java7         = 51
	Java8         = 52
	Java9         = 53
	Java11        = 55
	Java12        = 56
	Java16        = 60
	Java17        = 61
	NewestVersion = 69

	previewMinor = 0xffff
	magic        = 0xCAFEBABE
)

// Options adjusts a parse.
type Options struct {
	// Name is what messages call the class until its own name has been read.
	Name string
	// MustMatch requires the class to have that name.
	MustMatch bool
	// Trusted skips the checks of names, flags and attributes, which the JDK's own classes need not pass.
	Trusted bool
	// Lenient allows a file older than Java 5 the names that a newer one may have, and not only identifiers.
	Lenient bool
	// Newest is the major version of the JDK; by default, NewestVersion.
	Newest uint16
	// Preview admits the preview features of that version.
	Preview bool
}

// File is a parsed class file. Parsing into a used File reuses its memory.
type File struct {
	Bytes        []byte
	Minor, Major uint16
	Pool         []Entry
	// Body is the position of the first byte after the pool.
	Body            int
	Access          core.Access
	This, Super     core.PoolIndex
	Interfaces      []core.PoolIndex
	Fields, Methods []Member
	// Attributes is the position of the class's attribute table.
	Attributes int

	options Options
	name    []byte
	at      int
	sorted  []Member

	locals, genericLocals []local // of the method being parsed
}

// Member is a field or a method. Its positions count from the start of the file; zero means absent.
type Member struct {
	Access           core.Access
	Name, Descriptor core.PoolIndex
	ConstantValue    core.PoolIndex
	Attributes       int // the attribute table
	Code             int // the content of the Code attribute
	Annotations      int // the content of the RuntimeVisibleAnnotations attribute
}

// rejection carries an error from the depths of a parse to [File.Parse].
type rejection struct{ error }

// Parse reads data, which must not change while the File is in use.
func (f *File) Parse(data []byte, options Options) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case rejection:
			err = thrown.error
		default:
			panic(thrown)
		}
	}()
	f.Bytes, f.options, f.name, f.at = data, options, nil, 0
	f.parseVersion()
	f.parsePool()
	f.Body = f.at
	f.parseHierarchy()
	f.Fields = f.parseMembers(f.Fields,
		"Invalid constant pool index %d for field name", "Invalid constant pool index %d for field signature", f.parseField)
	f.Methods = f.parseMembers(f.Methods,
		"Illegal constant pool index %d for method name", "Illegal constant pool index %d for method signature", f.parseMethod)
	f.Attributes = f.at
	f.parseClassAttributes()
	if f.at != len(data) {
		f.reject("Extra bytes at the end of class file %s", f.title())
	}
	if !options.Trusted {
		f.checkUnique(f.Fields, "field")
		f.checkUnique(f.Methods, "method")
	}
	return nil
}

// Name is the name that the class gives itself.
func (f *File) Name() []byte { return f.name }

func (f *File) parseVersion() {
	if found := f.u4(); found != magic {
		f.rejectIn("Incompatible magic value %d", found)
	}
	f.Minor, f.Major = f.u2(), f.u2()
	var problem string
	switch newest := cmp.Or(f.options.Newest, NewestVersion); {
	case f.Major < OldestVersion:
		problem = "%s (class file version %d.%d) was compiled with an invalid major version"
	case f.Major > newest:
		problem = "%s has been compiled by a more recent version of the Java Runtime (class file version %d.%d), " +
			fmt.Sprintf("this version of the Java Runtime only recognizes class file versions up to %d.0", newest)
	case f.Major < Java12 || f.Minor == 0 || f.Minor == previewMinor && f.Major == newest && f.options.Preview:
		return
	case f.Minor != previewMinor:
		problem = "%s (class file version %d.%d) was compiled with an invalid non-zero minor version"
	case f.Major == newest:
		problem = "Preview features are not enabled for %s (class file version %d.%d). Try running with '--enable-preview'"
	default:
		problem = "%s (class file version %d.%d) was compiled with preview features that are unsupported. " +
			fmt.Sprintf("This version of the Java Runtime only recognizes preview features for class file version %d.%d", newest, previewMinor)
	}
	panic(rejection{core.UnsupportedClassVersionError.Errorf(problem, f.title(), f.Major, f.Minor)})
}

func (f *File) parseHierarchy() {
	f.Access = core.Access(f.u2()) & classFlags
	if f.Access.Has(core.AccInterface) && f.Major < Java6 {
		f.Access |= core.AccAbstract
	}
	if f.Major < Java9 {
		f.Access &^= core.AccModule
	}
	if f.Access.Has(core.AccModule) {
		panic(rejection{core.NoClassDefFoundError.Errorf("%s is not a class because access_flag ACC_MODULE is set", f.title())})
	}
	f.checkClassFlags(f.Access)
	f.This = f.index(core.TagClass, "Invalid this class index %d in constant pool")
	if f.name = f.ClassName(f.This); len(f.name) == 0 || f.name[0] == '[' {
		f.rejectIn("Bad class name")
	}
	if f.options.MustMatch && string(f.name) != f.options.Name {
		panic(rejection{core.NoClassDefFoundError.Errorf("%s (wrong name: %s)", f.options.Name, f.name)})
	}
	if f.Super = f.optionalIndex(core.TagClass, "Invalid superclass index %d"); f.Super == 0 {
		if string(f.name) != objectName || f.Access.Has(core.AccInterface) {
			f.rejectIn("Invalid superclass index 0")
		}
	} else if super := f.ClassName(f.Super); len(super) == 0 || super[0] == '[' {
		f.rejectIn("Bad superclass name")
	} else if f.Access.Has(core.AccInterface) && string(super) != objectName {
		f.rejectIn("Interfaces must have java.lang.Object as superclass")
	}
	f.Interfaces = f.Interfaces[:0]
	for range f.u2() {
		i := f.index(core.TagClass, "Interface name has bad constant pool index %d")
		if name := f.ClassName(i); len(name) == 0 || name[0] == '[' {
			f.rejectIn("Bad interface name")
		}
		f.Interfaces = append(f.Interfaces, i)
	}
	if !f.options.Trusted && len(f.Interfaces) > 1 {
		seen := make(map[string]bool, len(f.Interfaces))
		for _, i := range f.Interfaces {
			name := string(f.ClassName(i))
			if seen[name] {
				f.rejectIn("Duplicate interface name \"%s\"", name)
			}
			seen[name] = true
		}
	}
}

func (f *File) title() string {
	switch {
	case f.name != nil:
		return string(f.name)
	case f.options.Name != "":
		return f.options.Name
	default:
		return "<Unknown>"
	}
}

func (f *File) reject(format string, args ...any) {
	panic(rejection{core.ClassFormatError.Errorf(format, args...)})
}

// rejectIn ends the message with the name of the file.
func (f *File) rejectIn(format string, args ...any) {
	f.reject("%s in class file %s", fmt.Sprintf(format, args...), f.title())
}

func (f *File) take(n int) []byte {
	if n > len(f.Bytes)-f.at {
		panic(rejection{errTruncated})
	}
	f.at += n
	return f.Bytes[f.at-n : f.at]
}

var errTruncated = core.ClassFormatError.Errorf("Truncated class file")

func (f *File) u1() uint8  { return f.take(1)[0] }
func (f *File) u2() uint16 { return binary.BigEndian.Uint16(f.take(2)) }
func (f *File) u4() uint32 { return binary.BigEndian.Uint32(f.take(4)) }

// index reads the index of an entry with the given tag. The complaint shows the index with %d.
func (f *File) index(tag core.Tag, complaint string) core.PoolIndex {
	i := core.PoolIndex(f.u2())
	if f.tag(i) != tag {
		f.rejectIn(complaint, i)
	}
	return i
}

// optionalIndex is index, but accepts zero.
func (f *File) optionalIndex(tag core.Tag, complaint string) core.PoolIndex {
	if f.u2() == 0 {
		return 0
	}
	f.at -= 2
	return f.index(tag, complaint)
}
