package files

import (
	"golang.org/x/sys/unix"

	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

func bindConsole(c *native.Class) {
	terminal := func(e native.Env, stream int) (*unix.Termios, error) {
		return unix.IoctlGetTermios(int(e.Stdio[stream].Fd()), unix.TCGETS)
	}
	c.InSomeReleases().Constant("encoding", 0)
	native.Func0(c.InSomeReleases(), "istty", func(e native.Env) (bool, error) {
		_, err := terminal(e, unix.Stdin)
		if err == nil {
			_, err = terminal(e, unix.Stdout)
		}
		return err == nil, nil
	})
	native.Func0(c.InSomeReleases(), "ttyStatus", func(e native.Env) (terminals int32, _ error) {
		for stream := range e.Stdio {
			if _, err := terminal(e, stream); err == nil {
				terminals |= 1 << stream
			}
		}
		return terminals, nil
	})
	native.Func1(c.InSomeReleases(), "echo", func(e native.Env, on bool) (bool, error) {
		settings, err := terminal(e, unix.Stdin)
		if err != nil {
			return false, posix.FailIO(err)
		}
		was := settings.Lflag&unix.ECHO != 0
		if settings.Lflag &^= unix.ECHO; on {
			settings.Lflag |= unix.ECHO
		}
		return posix.IO(was, unix.IoctlSetTermios(int(e.Stdio[unix.Stdin].Fd()), unix.TCSETS, settings))
	})
}
