package attach

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	// maxConnections bounds the descriptors that tools take from the program.
	maxConnections = 32
	// patience is how long a client may take over its request.
	patience = 10 * time.Second
	// acceptRetry paces a listener that is out of descriptors.
	acceptRetry = 100 * time.Millisecond
)

// Listener serves the socket of one process.
type Listener struct {
	socket   *os.File
	identity os.FileInfo
	handle   Handler
	closed   chan struct{}

	lock sync.Mutex
	// open lists the connections, oldest first.
	open []*os.File
}

// Listen opens the socket, in the place of any stale one, and serves it until [Listener.Close].
func Listen(at Address, handle Handler) (*Listener, error) {
	socket, identity, err := at.listen()
	if err != nil {
		return nil, err
	}
	l := &Listener{socket: socket, identity: identity, handle: handle, closed: make(chan struct{})}
	go l.run()
	return l, nil
}

// Reachable reports whether the socket still has its name, which a cleaner of old files may take.
func (l *Listener) Reachable() bool {
	now, err := os.Lstat(l.socket.Name())
	return err == nil && os.SameFile(now, l.identity)
}

// Close removes the socket, and hangs up on every client. It does not wait for the handler.
func (l *Listener) Close() (err error) {
	close(l.closed)
	if l.Reachable() {
		err = os.Remove(l.socket.Name())
	}
	return errors.Join(err, l.socket.Close())
}

func (l *Listener) run() {
	for {
		connection, peer, err := accept(l.socket)
		switch {
		case err != nil:
			select {
			case <-l.closed:
				l.keepAtMost(0)
				return
			case <-time.After(acceptRetry):
			}
		case mayAttach(peer, os.Geteuid(), os.Getegid()):
			l.keepAtMost(maxConnections - 1)
			l.lock.Lock()
			l.open = append(l.open, connection)
			l.lock.Unlock()
			go l.serve(connection)
		default:
			_ = connection.Close()
		}
	}
}

// keepAtMost hangs up on the oldest clients. Refusing the newest would let stalled ones shut out the rest.
func (l *Listener) keepAtMost(n int) {
	l.lock.Lock()
	defer l.lock.Unlock()
	for ; len(l.open) > n; l.open = l.open[1:] {
		_ = l.open[0].Close()
	}
}

// serve gives the reply no deadline, because a pager may read it slowly. Whatever fails on a connection
// concerns only its client.
func (l *Listener) serve(connection *os.File) {
	defer l.hangUp(connection)
	_ = connection.SetReadDeadline(time.Now().Add(patience))
	request, err := readRequest(connection)
	if errors.Is(err, io.EOF) {
		return
	}
	var text bytes.Buffer
	if err == nil {
		err = l.handle(request, &text)
	}
	_, _ = io.Copy(connection, formatReply(&text, err))
}

func (l *Listener) hangUp(connection *os.File) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.open = slices.DeleteFunc(l.open, func(other *os.File) bool { return other == connection })
	_ = connection.Close()
}
