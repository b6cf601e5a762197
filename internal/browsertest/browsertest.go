// Package browsertest opens a file in a headless Chromium, and drives it through the DevTools protocol
// on a pair of pipes. The browser is $CHROMIUM, or else chromium on PATH.
package browsertest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience only turns a hang into a failure.
const patience = 3 * time.Minute

// Page is a tab that has finished loading.
type Page struct {
	// Faults lists the page's uncaught exceptions and the browser's complaints, such as a blocked request.
	Faults []string

	t        *testing.T
	requests *os.File
	replies  *bufio.Reader
	lastID   int
	session  string
	isLoaded bool
}

type fields = map[string]any

// Open starts a browser that lasts as long as the test.
func Open(t *testing.T, path string) *Page {
	p := launch(t)
	target := call[struct{ TargetID string }](p, "Target.createTarget", fields{"url": "about:blank"})
	p.session = call[struct{ SessionID string }](p, "Target.attachToTarget", fields{"targetId": target.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Runtime", "Log", "Page"} {
		call[struct{}](p, domain+".enable", fields{})
	}
	call[struct{}](p, "Page.navigate", fields{"url": (&url.URL{Scheme: "file", Path: path}).String()})
	for !p.isLoaded || !Evaluate[bool](p, `location.protocol === "file:" && document.readyState === "complete"`) {
		if !p.isLoaded {
			p.receive()
		}
	}
	return p
}

func launch(t *testing.T) *Page {
	profile, err := os.MkdirTemp("", "weft-browser")
	require.NoError(t, err)
	browser := exec.Command(cmp.Or(os.Getenv("CHROMIUM"), "chromium"), "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 {
		browser.Args = append(browser.Args, "--no-sandbox") // as root it will not start otherwise
	}
	browserIn, requests, err := os.Pipe()
	require.NoError(t, err)
	replies, browserOut, err := os.Pipe()
	require.NoError(t, err)
	browser.ExtraFiles, browser.SysProcAttr = []*os.File{browserIn, browserOut}, &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, browser.Start(), "scripts/test installs Chromium")
	_, _ = browserIn.Close(), browserOut.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-browser.Process.Pid, syscall.SIGKILL)
		_ = browser.Wait()
		_, _, _ = requests.Close(), replies.Close(), os.RemoveAll(profile)
	})
	require.NoError(t, replies.SetReadDeadline(time.Now().Add(patience)))
	return &Page{t: t, requests: requests, replies: bufio.NewReader(replies)}
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (p *Page) receive() (m message) {
	text, err := p.replies.ReadBytes(0)
	require.NoError(p.t, err, "the browser has gone")
	require.NoError(p.t, json.Unmarshal(text[:len(text)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		p.isLoaded = true
	case "Runtime.exceptionThrown", "Log.entryAdded":
		p.Faults = append(p.Faults, string(m.Params))
	}
	return m
}

func call[T any](p *Page, method string, params fields) (result T) {
	p.lastID++
	request := fields{"id": p.lastID, "method": method, "params": params}
	if p.session != "" {
		request["sessionId"] = p.session
	}
	text, err := json.Marshal(request)
	require.NoError(p.t, err)
	_, err = p.requests.Write(append(text, 0))
	require.NoError(p.t, err)
	for {
		if m := p.receive(); m.ID == p.lastID {
			require.Empty(p.t, string(m.Error), method)
			require.NoError(p.t, json.Unmarshal(m.Result, &result))
			return result
		}
	}
}

// Evaluate runs a script in the page, and returns the value of its last statement.
func Evaluate[T any](p *Page, script string) T {
	reply := call[struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}](p, "Runtime.evaluate", fields{"expression": script, "returnByValue": true})
	require.Empty(p.t, string(reply.ExceptionDetails), script)
	return reply.Result.Value
}

// Type enters text into a field.
func (p *Page) Type(selector, text string) {
	Evaluate[struct{}](p, "document.querySelector("+strconv.Quote(selector)+").focus()")
	call[struct{}](p, "Input.insertText", fields{"text": text})
}
