package hprof

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// ID names an object, a class or a string in a dump. Zero is null.
type ID uint64

// window is how much of a dump is in memory at once, and so bounds an instance and a string.
const window = 4 << 20

// input hands out the bytes of a dump. After its first error it gives zeros.
type input struct {
	from   io.Reader
	buffer []byte
	unread []byte
	// at is the position of unread in the dump, and end that of the end of the current record.
	at, end int64
	idSize  int
	err     error
}

func (in *input) damaged(format string, args ...any) {
	if in.err == nil {
		in.err = fmt.Errorf("the dump is damaged near byte %d: %s", in.at, fmt.Sprintf(format, args...))
	}
}

// fill makes n bytes available, or returns why it cannot.
func (in *input) fill(n int) error {
	kept := copy(in.buffer, in.unread)
	got, err := io.ReadAtLeast(in.from, in.buffer[kept:], n-kept)
	in.unread = in.buffer[:kept+got]
	return err
}

func (in *input) fail(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		in.err = fmt.Errorf("the dump is truncated: it ends after %d bytes, before its last record does", in.at+int64(len(in.unread)))
	} else {
		in.err = fmt.Errorf("the dump cannot be read beyond byte %d: %w", in.at+int64(len(in.unread)), err)
	}
}

// atEnd reports whether the dump ends here, as it may between records.
func (in *input) atEnd() bool {
	if in.err == nil && len(in.unread) == 0 {
		if err := in.fill(1); err != nil && !errors.Is(err, io.EOF) {
			in.fail(err)
		}
	}
	return in.err != nil || len(in.unread) == 0
}

// has reports whether the record has n more bytes, as it must.
func (in *input) has(n int64) bool {
	if n < 0 || n > in.end-in.at {
		in.damaged("an entry does not fit its record")
	}
	return in.err == nil
}

// take returns the next n bytes, which last until the next call, or nil.
func (in *input) take(n int) []byte {
	if n > window {
		in.damaged("an instance or a name has %d bytes", n)
	}
	if !in.has(int64(n)) {
		return nil
	}
	if n > len(in.unread) {
		if err := in.fill(n); err != nil {
			in.fail(err)
			return nil
		}
	}
	taken := in.unread[:n]
	in.unread, in.at = in.unread[n:], in.at+int64(n)
	return taken
}

func (in *input) skip(n int64) {
	for ; in.has(n) && n > 0; n -= min(n, window/2) {
		in.take(int(min(n, window/2)))
	}
}

func (in *input) u1() byte   { return byte(Number(in.take(1))) }
func (in *input) u2() int    { return int(Number(in.take(2))) }
func (in *input) u4() uint32 { return uint32(Number(in.take(4))) }
func (in *input) id() ID     { return ID(Number(in.take(in.idSize))) }

// Number decodes a value of up to eight bytes.
func Number(bytes []byte) (n uint64) {
	if len(bytes) == 8 {
		return binary.BigEndian.Uint64(bytes)
	}
	for _, b := range bytes {
		n = n<<8 | uint64(b)
	}
	return n
}
