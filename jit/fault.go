package jit

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jit/amd64"
	"github.com/weft-jvm/weft/threads"
)

// serveFault lets code go on that has touched a mapping beyond the end of its file. No site describes
// the frame there, so, as on HotSpot, the access is skipped and the thread throws a little later. Any
// other fault is a wild address from Unsafe or a bug in weft, and ends the process.
func (c *Compiler) serveFault(t *threads.Thread) {
	fault, link := t.Fault, t.SP+amd64.SavedSize
	t.Fault = core.Fault{}
	pc := core.At[core.Addr](link)
	if unix.Signal(fault.Signal) == unix.SIGBUS && amd64.Skip(core.At[amd64.Saved](t.SP), pc) == nil {
		t.NoteFault()
		return
	}
	for v := c.versionAt(*pc); ; v = c.versionAt(*core.At[core.Addr](link)) {
		if v != nil {
			c.frameAt(link + 8 + core.Addr(v.record.frameSize)).makeNewest(t)
			panic(fmt.Errorf("%s at address %#x in the compiled code of %v", unix.SignalName(unix.Signal(fault.Signal)), fault.Address, v.unit))
		}
		link += 8 // in a shared routine, whose return address lies a little deeper
	}
}

// versionAt returns the version whose code holds an address, or nil.
func (c *Compiler) versionAt(pc core.Addr) *version {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, v := range c.versions {
		if start := c.address(v.start); pc >= start && pc < start+core.Addr(v.size) {
			return v
		}
	}
	return nil
}
