package locks

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/logging"
	"github.com/weft-jvm/weft/monitor"
	"github.com/weft-jvm/weft/threads"
)

// logSafepoints writes HotSpot's line for each stop of the world. weft cleans nothing up at one.
func logSafepoints(r *threads.Registry, log *logging.Logger) {
	lastEnd := r.Clock().Nanos()
	r.OnStop(func(s threads.Stop) {
		total := s.Reaching + s.Stopped
		log.Printf(logging.Safepoint, logging.Info,
			"Safepoint %q, Time since last: %d ns, Reaching safepoint: %d ns, Cleanup: 0 ns, At safepoint: %d ns, Total: %d ns",
			s.Cause, s.Start-lastEnd, s.Reaching, s.Stopped, total)
		lastEnd = s.Start + int64(total)
	})
}

func (o *Observer) logChange(c monitor.Change) {
	tag, level := logging.BiasedLocking, logging.Info
	switch c.Cause {
	case monitor.Locking, monitor.Unlocking, monitor.Hashing:
		return
	case monitor.RevokingFree, monitor.BulkRebias, monitor.BulkRevoke:
		level = logging.Debug
	case monitor.InflatingToEnter, monitor.InflatingToWait, monitor.InflatingToHash:
		tag = logging.MonitorInflation
	case monitor.Deflating:
		tag, level = logging.MonitorInflation, logging.Debug
	case monitor.Revoking, monitor.RevokingOwn, monitor.RevokingEnded:
	}
	if o.log.Enabled(tag, level) {
		o.log.Printf(tag, level, "%s %s: %s -> %s %s", o.describe(c.Object), c.Cause, o.decode(c.From), o.decode(c.To), o.whereabouts(c.Thread))
	}
}

func (o *Observer) logBulk(t *threads.Thread, c *core.Class, cause monitor.Cause) {
	if o.log.Enabled(logging.BiasedLocking, logging.Info) {
		o.log.Printf(logging.BiasedLocking, logging.Info, "%s of %s after %d revocations, %s",
			cause, o.className(lockClass{id: c.ID()}), c.Bias.Revocations.Load(), o.whereabouts(t))
	}
}
