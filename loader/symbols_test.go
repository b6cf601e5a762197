package loader

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/weft-jvm/weft/core"
)

func TestSymbolsLastAsLongAsTheirUsers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, err := core.NewArena(0)
		require.NoError(t, err)
		defer func() { require.NoError(t, a.Close()) }()
		l := &Loader{arena: a, catalog: core.New[catalog](a), leases: newSymbolLeases()}
		l.symbols.slots.Make(a, 8)
		const names = 40
		nameOf := func(n int) string { return fmt.Sprintf("%0*d", n*n%300, n) }
		users := [...]*core.Realm{nil, a.NewRealm(), a.NewRealm(), a.NewRealm()}
		held := [len(users)]map[string]*core.Symbol{{}, {}, {}, {}}
		t.Repeat(map[string]func(*rapid.T){
			"intern": func(t *rapid.T) {
				user := rapid.IntRange(0, len(users)-1).Draw(t, "user")
				for _, n := range rapid.SliceOf(rapid.IntRange(0, names-1)).Draw(t, "names") {
					held[user][nameOf(n)] = intern(l, users[user], nameOf(n))
				}
			},
			"unload": func(t *rapid.T) {
				dead := rapid.IntRange(1, len(users)-1).Draw(t, "user")
				a.DetachRealms()
				for _, realm := range users[1:] {
					if realm != users[dead] {
						realm.Reach()
					}
				}
				a.BuryRealms(func(bool) { l.purgeSymbols() })
				users[dead], held[dead] = a.NewRealm(), map[string]*core.Symbol{}
			},
			"": func(t *rapid.T) {
				for n := range names {
					name, isHeld := nameOf(n), false
					for _, symbols := range held {
						if symbol := symbols[name]; symbol != nil {
							require.Same(t, symbol, l.symbol(name))
							require.Equal(t, name, symbol.String())
							isHeld = true
						}
					}
					require.Equal(t, isHeld, l.symbol(name) != nil)
				}
			},
		})
	})
}
