package loader

import (
	"github.com/weft-jvm/weft/core"
)

// moduleGraph says which modules and packages there are, and which may use which.
type moduleGraph struct {
	packages table[core.Package] // by loader and name
	modules  table[core.Module]  // by loader and name
	reads    table[core.Module]  // by reader and module
	exports  table[core.Module]  // by package and module
}

func (g *moduleGraph) copyFrom(a *core.Arena, other *moduleGraph) {
	g.packages.copyFrom(a, &other.packages)
	g.modules.copyFrom(a, &other.modules)
	g.reads.copyFrom(a, &other.reads)
	g.exports.copyFrom(a, &other.exports)
}

// archivedGrants is the rest of the graph for one package: what a program can add to it and its module.
type archivedGrants struct {
	record                                               core.Offset
	exportedToAll, exportedToAllUnnamed, readsAllUnnamed bool
}

// saveModules copies the graph into the archive, and returns the roots that its records have.
func (l *Loader) saveModules() []core.Root {
	saved := &l.archive
	saved.graph.copyFrom(l.arena, &l.moduleGraph)
	last := func(symbols ...*core.Symbol) {
		for _, symbol := range symbols {
			if symbol != nil {
				l.Intern(symbol.String())
			}
		}
	}
	var grants []archivedGrants
	for p := range l.packages.values() {
		last(p.Name.Get())
		grants = append(grants, archivedGrants{
			core.OffsetOf(p), p.ExportedToAll.Load(), p.ExportedToAllUnnamed.Load(), p.Module.Get().ReadsAllUnnamed.Load(),
		})
	}
	saved.grants.Fill(l.arena, grants)
	roots := []core.Root{l.boot.Unnamed.Object}
	loaders := map[*core.ClassLoader]bool{&l.boot: true}
	for m := range l.modules.values() {
		last(m.Name.Get(), m.Version.Get(), m.Location.Get())
		roots = append(roots, m.Object)
		if owner := m.Loader.Get(); !loaders[owner] {
			loaders[owner], roots = true, append(roots, owner.Object, owner.Unnamed.Object)
		}
	}
	return roots
}

// restoreModules puts the graph back as it is in the archive, with no class in any package.
func (c *catalog) restoreModules(d *core.Draft) {
	c.copyFrom(d.Arena, &c.archive.graph)
	c.newestBootPackage.Set(nil)
	for _, g := range c.archive.grants.All() {
		p := recordAt[core.Package](d.Memory, g.record)
		p.HasClasses.Store(false)
		p.ExportedToAll.Store(g.exportedToAll)
		p.ExportedToAllUnnamed.Store(g.exportedToAllUnnamed)
		p.Module.Get().ReadsAllUnnamed.Store(g.readsAllUnnamed)
	}
	for _, r := range c.archive.roots.All() {
		d.KeepRoot(r.root)
	}
}

// RebuildModules is for a cached arena whose module graph is not the one wanted. It leaves only java.base,
// still to be defined, as in a new arena. It is called before [Loader.Bootstrap].
func (l *Loader) RebuildModules() {
	l.ignoresArchive = true
	l.packages.retain(func(s tableSlot) bool {
		p := recordAt[core.Package](l.arena.Memory, s.value)
		p.ExportedToAll.Store(false)
		p.ExportedToAllUnnamed.Store(false)
		return p.Module.Get() == &l.javaBase
	})
	l.modules.clear()
	l.reads.clear()
	l.exports.clear()
}

// UsesArchive reports whether the library is given its module graph ready-made.
func (l *Loader) UsesArchive() bool { return l.archive.count != 0 && !l.ignoresArchive }
