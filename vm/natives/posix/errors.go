package posix

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
)

// IOException is what most failed system calls become.
const IOException core.ExceptionClass = "java/io/IOException"

// Describe words an errno as the C library does. Go has the same texts, but for their capitals.
func Describe(errno unix.Errno) string {
	if errno == 0 {
		return "Success"
	}
	if unix.ErrnoName(errno) == "" {
		return fmt.Sprintf("Unknown error %d", errno)
	}
	text := errno.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

// Errno returns the errno in err, if there is one.
func Errno(err error) (unix.Errno, bool) { return errors.AsType[unix.Errno](err) }

// Fail turns an errno into an exception whose message describes it.
func Fail(class core.ExceptionClass, err error) error {
	if errno, ok := Errno(err); ok {
		return &core.Exception{Class: class, Message: Describe(errno)}
	}
	return err
}

// FailIO is [Fail] with IOException.
func FailIO(err error) error { return Fail(IOException, err) }

// IO is [FailIO] for a call that has a result.
func IO[T any](result T, err error) (T, error) { return result, FailIO(err) }

// Succeeded serves the natives that report an errno only as false.
func Succeeded(err error) (bool, error) {
	if _, failed := Errno(err); failed {
		return false, nil
	}
	return err == nil, err
}

// The results of sun.nio.ch.IOStatus.
const (
	EndOfFile       = -1
	Unavailable     = -2
	Interrupted     = -3
	UnsupportedCase = -6
)

// Status turns the two errnos that ask for another try into their IOStatus, and leaves the others.
func Status(n int, err error) (int, error) {
	switch {
	case errors.Is(err, unix.EAGAIN):
		return Unavailable, nil
	case errors.Is(err, unix.EINTR):
		return Interrupted, nil
	default:
		return n, err
	}
}

// Written is the result of one of nio's write natives, which return an int or a long.
func Written[N int32 | int64](n int, err error) (N, error) {
	n, err = Status(n, err)
	return N(n), FailIO(err)
}

// Read is the result of one of nio's read natives.
func Read[N int32 | int64](n int, err error) (N, error) {
	if n == 0 && err == nil {
		return EndOfFile, nil
	}
	return Written[N](n, err)
}

// Code serves the natives that return an errno, or zero.
func Code(err error) (int32, error) {
	if errno, failed := Errno(err); failed {
		return int32(errno), nil
	}
	return 0, err
}
