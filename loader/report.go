package loader

import (
	"fmt"
	"io"

	"github.com/weft-jvm/weft/core"
)

// LogTo has a line written for each class that is loaded or unloaded from now on or, for nil, stops that.
func (l *Loader) LogTo(log io.Writer) {
	if log == nil {
		l.log.Store(nil)
	} else {
		l.log.Store(&log)
	}
}

// IsLogging reports whether [Loader.LogTo] has been given a log.
func (l *Loader) IsLogging() bool { return l.log.Load() != nil }

func (l *Loader) reportDefined(c *core.Class, source string) {
	if l.onDefine != nil {
		l.onDefine(c, source)
	}
	if log := l.log.Load(); log != nil {
		_, _ = fmt.Fprintf(*log, "[class,load] %v source: %s\n", c, source)
	}
}

func (l *Loader) reportUnloaded(c *core.Class) {
	if log := l.log.Load(); log != nil {
		_, _ = fmt.Fprintf(*log, "[class,unload] unloading class %v\n", c)
	}
}
