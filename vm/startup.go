package vm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/core/logging"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/interp"
	"github.com/weft-jvm/weft/jit"
	"github.com/weft-jvm/weft/threads"
	"github.com/weft-jvm/weft/vm/cache"
)

// The start-up cache has a base for each JDK, which base.go makes, and a file for each program, which is the
// base and what the program has added. A program's name only picks the file that is likely to help:
// whatever is taken from it is checked against the classes and values of this run.

// startup is a VM's use of the cache. Its zero value is none.
type startup struct {
	path string
	// folder is nil unless the arena has come from it.
	folder  *cache.Folder
	program cache.Key
	loaded  cache.Contents
	// isBase marks the VM that makes the base.
	isBase bool
	// endedWell is set if the program has booted and ended, and weft has not failed.
	endedWell bool
}

// keepsArena reports whether the arena must stay fit to be cached.
func (s *startup) keepsArena() bool { return s.folder != nil || s.isBase }

// obstacleToCache names what needs a run to load, link or compile everything itself, or gives "".
func (vm *VM) obstacleToCache(h heap.Config) string {
	const smallestHeap = 8 << 20
	o := vm.options
	_, patched := o.Property("jdk.module.patch.0")
	switch {
	case o.Sharing == flags.ShareOff || vm.startup.path == "":
		return "it is turned off"
	case vm.parts.Observer != nil || vm.lockWatching().Observes() || o.OnDeadlock != flags.Hang:
		return "the run is observed"
	case o.PrintClasses || len(o.Agents) > 0 || patched || o.Verification == flags.VerifyAll:
		return "every class must be loaded"
	case o.Execution == flags.Compiled || o.PrintInlining || o.PrintCode != "":
		return "every method must be compiled"
	case o.NoClassUnloading || o.MaxMetaspaceSize != 0 || h.MaxSize < smallestHeap:
		return "memory is limited"
	default:
		return ""
	}
}

// openArena gives the VM an arena: from the cache if it can, and otherwise an empty one.
func (vm *VM) openArena(h heap.Config) (err error) {
	if obstacle := vm.obstacleToCache(h); obstacle != "" {
		err = errors.New(obstacle)
	} else if err = vm.loadArena(h.Span()); err == nil {
		return nil
	}
	if vm.options.Sharing == flags.ShareOn {
		return fmt.Errorf("-Xshare:on, but the start-up cache cannot be used: %w", err)
	}
	vm.log.Printf(logging.Cache, logging.Info, "not used: %v", err)
	vm.parts.Arena, err = core.NewArena(h.Span())
	return err
}

func (vm *VM) loadArena(heapSpan int) error {
	s := &vm.startup
	self, err := cache.Identify("/proc/self/exe")
	if err != nil {
		return err
	}
	library, err := cache.Identify(vm.parts.JDK.Image())
	if err != nil {
		return err
	}
	folder, err := cache.Open(s.path)
	if err != nil {
		return err
	}
	base := cache.Key(self + " " + library)
	s.program = base + cache.Key(" "+programName(vm.options))
	load := func(key cache.Key, what string) bool {
		if vm.parts.Arena, s.loaded, err = folder.Load(key, heapSpan); err == nil {
			vm.log.Printf(logging.Cache, logging.Info, "read %s: %d KB of metadata, %d KB of code", what, s.loaded.Metadata>>10, s.loaded.Code>>10)
		} else if !errors.Is(err, os.ErrNotExist) {
			vm.log.Printf(logging.Cache, logging.Info, "cannot read %s: %v", what, err)
		}
		return err == nil
	}
	if !load(s.program, "the program's file") {
		if !load(base, "the base") {
			if err = vm.storeBase(folder, base); err != nil || !load(base, "a new base") {
				return errors.Join(err, folder.Close())
			}
		}
		s.loaded.First = 0
	}
	s.folder = folder
	return nil
}

// programName is the same for the runs of one program, wherever a build has put it this time. All source
// files have one, since most of their time goes to the compiler.
func programName(o *flags.Options) string {
	words := []string{fmt.Sprint(o.Action, o.Launch)}
	if o.Launch != flags.LaunchSource {
		words = append(words, filepath.Base(o.Main))
	}
	if o.Launch == flags.LaunchJar {
		words[1] = strings.Join(strings.FieldsFunc(words[1], func(r rune) bool { return r >= '0' && r <= '9' }), "")
	}
	for _, option := range o.VMArgs {
		if strings.HasPrefix(option, "-XX:") || option == "-client" {
			name, _, _ := strings.Cut(option, "=")
			words = append(words, name)
		}
	}
	return strings.Join(words, " ")
}

// hasOwnModules reports whether options make the module graph differ from the usual one.
func hasOwnModules(o *flags.Options) bool {
	return len(o.BootClassPath) > 0 ||
		slices.ContainsFunc(o.Properties, func(p flags.Property) bool { return strings.HasPrefix(p.Name, "jdk.module.") })
}

// What a megabyte of metadata takes to make, and to write to the cache.
const (
	makingCost  = 6 * time.Millisecond
	writingCost = time.Millisecond
)

// isWorthSaving reports whether the next few runs would gain more from a new file than writing it takes.
func (vm *VM) isWorthSaving() bool {
	const runsAhead = 3
	s, p := &vm.startup, vm.parts
	if !s.endedWell || s.folder == nil || p.Loader.IsTransforming() || vm.compiler == nil && jit.Available {
		return false
	}
	size := p.Arena.Used() + int(s.loaded.Code)
	gain := makingCost * time.Duration(size-s.loaded.Size()) >> 20
	vm.log.Printf(logging.Cache, logging.Info, "%d classes outside java.base came from it", p.Loader.Woken())
	if vm.compiler != nil {
		// Compiling goes on beside the program, which loses only a part of that time.
		gain += vm.compiler.Unshelved() / 4
		stats := vm.compiler.Stats()
		vm.log.Printf(logging.Cache, logging.Info, "%d compiled methods came from it, and %d were compiled", stats.Revived, stats.Compiled-stats.Revived)
	}
	return runsAhead*gain >= writingCost*time.Duration(size)>>20 && size <= cache.MaxFileSize
}

func (vm *VM) saveProgram() {
	// Records that edits have made useless take room until the file is made afresh.
	const wasteFactor, wasteAllowance = 2, 8 << 20
	s := &vm.startup
	if s.loaded.First != 0 && s.loaded.Size() > wasteFactor*int(s.loaded.First)+wasteAllowance {
		vm.log.Printf(logging.Cache, logging.Info, "removed the program's file: %v", s.folder.Remove(s.program))
		return
	}
	start := time.Now()
	if written, err := s.folder.Store(s.program, s.loaded.First, vm.draft); err != nil {
		vm.log.Printf(logging.Cache, logging.Info, "cannot write the program's file: %v", err)
	} else {
		vm.log.Printf(logging.Cache, logging.Info, "wrote the program's file: %d KB in %v", written.Size()>>10, time.Since(start).Round(time.Microsecond))
	}
}

// draft turns the arena into what another process can use. No thread will run again, and the compiler is closed.
func (vm *VM) draft() (*core.Draft, error) {
	d := &core.Draft{Arena: vm.parts.Arena}
	kept := vm.parts.Loader.Prepare(d)
	if interp.Prepare(kept); vm.compiler != nil {
		vm.compiler.Shelve(d, kept)
	}
	return d, nil
}

// Leave is for a process that exits after [VM.Run], in the place of [VM.Close]. It updates the start-up
// cache, and may stop every thread for good to do so.
func (vm *VM) Leave() {
	if !vm.isWorthSaving() {
		return
	}
	if vm.compiler != nil {
		vm.compiler.Close()
	}
	vm.parts.Heap.Close() // a concurrent marker reads the records that saving resets
	saved := make(chan struct{})
	go vm.parts.Threads.StopTheWorld(nil, "Write start-up cache", func(*threads.World) {
		vm.saveProgram()
		close(saved)
		select {}
	})
	<-saved
}
