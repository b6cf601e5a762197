package threads

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/atomic"
	"pgregory.net/rapid"
)

func TestSpawnedThreadsAreSeenAtOnceAndAllRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := NewRegistry(Config{Cores: rapid.IntRange(1, 3).Draw(t, "cores")})
		defer r.Close()
		r.isCrowded.Store(true)
		var ran atomic.Int32
		var children []*Thread
		self := newThread(t, r)
		spawnSome := func(t *rapid.T) {
			for range rapid.IntRange(1, batchSize+3).Draw(t, "count") {
				var began bool
				require.NoError(t, self.Spawn(0, true, looping(func(child *Thread) (bool, error) {
					if !began {
						ran.Inc()
					}
					began = true
					return true, child.BeginPark(Never)
				}), func(child *Thread) { children = append(children, child) }))
			}
		}
		r.Run(self, func() {
			t.Repeat(map[string]func(*rapid.T){
				"spawn": spawnSome,
				"list":  func(t *rapid.T) { require.Equal(t, children, append([]*Thread(nil), r.Snapshot()[1:]...)) },
				"count": func(t *rapid.T) { require.EqualValues(t, len(children)+1, r.Census().Started) },
				"stop": func(t *rapid.T) {
					recent := 0
					r.StopTheWorld(self, "count", func(w *World) {
						for range w.Recent() {
							recent++
						}
					})
					require.Equal(t, len(children)+1, recent)
				},
				"shake hands": func(t *rapid.T) {
					spawnSome(t)
					newest := children[len(children)-1]
					require.True(t, r.Handshake(self, newest, func() { assert.Equal(t, newest.ID, newest.Block.ID) }))
				},
				"yield": func(t *rapid.T) { require.NoError(t, self.Yield()) },
			})
			eventually(t, func() bool { return self.Poll() != nil || int(ran.Load()) == len(children) })
			r.AbandonAll()
			for range batchSize { // Close waits for any of these that is not abandoned too
				_ = self.Spawn(0, true, looping(func(child *Thread) (bool, error) { return true, child.BeginPark(Never) }), func(*Thread) {})
			}
		})
	})
}
