package races

import (
	"slices"
	"sync"

	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/threads"
)

// place is what is remembered of an access's stack: the access and, if library code made it, the nearest
// frame of any other code. The latter is missing if compiled code did not have it inlined.
type place struct{ at, caller race.Frame }

// sites numbers places.
type sites struct {
	lock    sync.RWMutex
	numbers map[place]race.Site
	places  []place
}

func (s *sites) number(p place) race.Site {
	s.lock.RLock()
	site, known := s.numbers[p]
	s.lock.RUnlock()
	if known {
		return site
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.numbers == nil {
		s.numbers, s.places = map[place]race.Site{}, []place{{}}
	}
	if site, known = s.numbers[p]; !known && len(s.places) < race.SiteCount {
		site = race.Site(len(s.places))
		s.numbers[p], s.places = site, append(s.places, p)
	}
	return site
}

// frames returns what is known of the stack at a site, which may be nothing.
func (s *sites) frames(site race.Site) []race.Frame {
	s.lock.RLock()
	defer s.lock.RUnlock()
	return slices.DeleteFunc([]race.Frame{s.places[site].at, s.places[site].caller}, func(f race.Frame) bool { return f.Method == nil })
}

// SiteOf implements [race.Prober].
func (w *Watcher) SiteOf(frames []race.Frame) race.Site {
	p := place{at: frames[0]}
	if i := w.responsible(frames); i > 0 {
		p.caller = frames[i]
	}
	return w.sites.number(p)
}

// responsible returns the index of the newest frame that is not library code, or -1.
func (w *Watcher) responsible(frames []race.Frame) int {
	return slices.IndexFunc(frames, func(f race.Frame) bool { return !w.is(f.Method, library) })
}

// siteHere returns the site of the newest frame that is not native. It reports false, and numbers
// nothing, if trusted code is responsible for that.
func (w *Watcher) siteHere(t *threads.Thread) (site race.Site, checked bool) {
	var p place
	for a := range w.parts.Machine.Stack(t) {
		switch frame := race.Frame(a); {
		case a.BCI < 0 && p.at.Method == nil:
			continue
		case w.is(a.Method, trusted):
			return 0, false
		case p.at.Method == nil:
			p.at = frame
		case w.is(a.Method, application):
			p.caller = frame
		}
		if w.is(a.Method, application) {
			break
		}
	}
	return w.sites.number(p), true
}

// stack returns the newest frames of the calling thread, from the first that is not native.
func (w *Watcher) stack(t *threads.Thread, depth int) (frames []race.Frame) {
	for a := range w.parts.Machine.Stack(t) {
		if len(frames) == depth {
			break
		}
		if a.BCI >= 0 || len(frames) > 0 {
			frames = append(frames, race.Frame(a))
		}
	}
	return frames
}
