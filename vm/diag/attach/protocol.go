// Package attach is the VM's end of the socket through which jcmd, jstack, jmap and jinfo reach it.
//
// A tool that finds no socket creates a trigger file and sends SIGQUIT. On each connection it then sends
// the protocol's version, an operation and three arguments, each ended by a NUL, and reads a status, a
// newline and text until the end.
//
// Invariants:
//   - The socket never gives access to group or others, and only the process's user and root are served.
//   - No connection waits for another, and the handler never waits for a client.
//   - Connections and the bytes that they may send are bounded.
package attach

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Request is what a tool asks for.
type Request struct {
	Operation string
	Args      [3]string
}

// Handler answers a request. An error is a failure, whose text follows what has been written. Several
// requests may be handled at once.
type Handler func(r Request, reply io.Writer) error

const (
	version = "1"
	// maxRequest has room for any path, and many times what HotSpot accepts.
	maxRequest = 64 << 10

	statusOK, statusFailed, statusBadVersion = 0, -1, 101
)

var errBadVersion = errors.New("weft speaks version " + version + " of the attach protocol")

// readRequest returns io.EOF if the client has sent nothing.
func readRequest(from io.Reader) (r Request, err error) {
	in := bufio.NewReader(io.LimitReader(from, maxRequest))
	var spoken string
	for i, field := range [...]*string{&spoken, &r.Operation, &r.Args[0], &r.Args[1], &r.Args[2]} {
		text, err := in.ReadString(0)
		switch {
		case errors.Is(err, io.EOF) && (i > 0 || text != ""):
			return r, fmt.Errorf("the request is cut short, or longer than %d bytes", maxRequest)
		case err != nil:
			return r, err
		}
		if *field = strings.TrimSuffix(text, "\x00"); spoken != version {
			return r, errBadVersion
		}
	}
	return r, nil
}

func formatReply(text *bytes.Buffer, err error) io.Reader {
	status := statusOK
	if err != nil {
		fmt.Fprintln(text, err)
		if status = statusFailed; errors.Is(err, errBadVersion) {
			status = statusBadVersion
		}
	}
	return io.MultiReader(strings.NewReader(fmt.Sprintln(status)), text)
}
