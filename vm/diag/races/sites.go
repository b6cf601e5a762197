package races

import (
	"slices"
	"sync"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/jmm/race"
	"github.com/weft-jvm/weft/threads"
)

const (
	// keptDepth is how many frames of an access are remembered.
	keptDepth = 16
	// deepSites is how many sites may have that many. Later ones keep the access and the responsible frame.
	deepSites = race.SiteCount / 2
)

// place is the newest frames of an access's stack. Unused ones are zero.
type place [keptDepth]struct {
	method core.MethodID
	bci    int32
}

func placeOf(frames ...race.Frame) (p place) {
	for i, f := range frames[:min(len(frames), keptDepth)] {
		p[i].method, p[i].bci = f.Method.ID(), int32(f.BCI)
	}
	return p
}

// sites numbers places.
type sites struct {
	lock    sync.RWMutex
	numbers map[place]race.Site
	places  []*place
}

// number returns a place's site, or zero if it has none and there are limit sites already.
func (s *sites) number(p *place, limit int) race.Site {
	s.lock.RLock()
	site, full := s.numbers[*p], len(s.places) >= limit
	s.lock.RUnlock()
	if site != 0 || full {
		return site
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	if site = s.numbers[*p]; site == 0 && len(s.places) < limit {
		site = race.Site(len(s.places))
		s.numbers[*p], s.places = site, append(s.places, new(*p))
	}
	return site
}

// framesAt returns what is known of the stack at a site, which may be nothing.
func (w *Watcher) framesAt(site race.Site) (frames []race.Frame) {
	w.sites.lock.RLock()
	defer w.sites.lock.RUnlock()
	for _, f := range w.sites.places[site] {
		if f.method != 0 {
			frames = append(frames, race.Frame{Method: w.parts.Arena.Method(f.method), BCI: int(f.bci)})
		}
	}
	return frames
}

// likelyCallers returns the frames by which the interpreter reached a site of compiled code. It prefers the
// latest stack that ends as a started thread's does, or as the main thread's.
func (w *Watcher) likelyCallers(site race.Site, isStarted bool) []race.Frame {
	known := len(w.framesAt(site))
	if known == 0 || known == keptDepth {
		return nil
	}
	w.sites.lock.RLock()
	places := w.sites.places
	w.sites.lock.RUnlock()
	var best []race.Frame
	for other, p := range slices.Backward(places) {
		if p[known].method == 0 || !slices.Equal(p[:known], places[site][:known]) {
			continue
		}
		callers := w.framesAt(race.Site(other))[known:]
		if bottom := callers[len(callers)-1].Method.Name.Get().String(); isStarted && bottom == "run" || !isStarted && bottom == "main" {
			return callers
		} else if len(callers) > len(best) {
			best = callers
		}
	}
	return best
}

// SiteOf implements [race.Prober].
func (w *Watcher) SiteOf(frames []race.Frame) race.Site {
	frames = w.pastConduits(frames)
	p, caller := placeOf(frames...), w.responsible(frames)
	if caller >= keptDepth {
		p[keptDepth-1] = placeOf(frames[caller])[0]
	}
	if site := w.sites.number(&p, deepSites); site != 0 {
		return site
	}
	if p = placeOf(frames[0]); caller > 0 {
		p = placeOf(frames[0], frames[caller])
	}
	return w.sites.number(&p, race.SiteCount)
}

// pastConduits drops the newest frames while they are native, or only pass an access on.
func (w *Watcher) pastConduits(frames []race.Frame) []race.Frame {
	for len(frames) > 1 && (frames[0].BCI < 0 || w.is(frames[0].Method, conduit)) {
		frames = frames[1:]
	}
	return frames
}

// responsible returns the index of the newest frame that is not library code, or -1.
func (w *Watcher) responsible(frames []race.Frame) int {
	return slices.IndexFunc(frames, func(f race.Frame) bool { return !w.is(f.Method, library) })
}

// stack fills a buffer with the calling thread's newest frames, and returns them past any conduits.
func (w *Watcher) stack(t *threads.Thread, buffer []race.Frame) []race.Frame {
	n := 0
	for a := range w.parts.Machine.Stack(t) {
		buffer[n] = race.Frame(a)
		if n++; n == len(buffer) {
			break
		}
	}
	return w.pastConduits(buffer[:n])
}

// siteHere returns the site of the calling thread's access. It reports false, and numbers nothing, if
// trusted code is responsible for that.
func (w *Watcher) siteHere(t *threads.Thread) (site race.Site, checked bool) {
	var buffer [keptDepth]race.Frame
	frames := w.stack(t, buffer[:])
	if i := w.responsible(frames); len(frames) == 0 || i >= 0 && w.is(frames[i].Method, trusted) {
		return 0, false
	}
	return w.SiteOf(frames), true
}
