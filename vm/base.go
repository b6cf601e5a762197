package vm

import (
	"cmp"
	"errors"
	"os"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/core/flags"
	"github.com/weft-jvm/weft/vm/cache"
)

// storeBase boots another VM on the same JDK, for the base of the start-up cache. That one has no options,
// no environment and no program, so nothing of this run can reach the file.
func (vm *VM) storeBase(folder *cache.Folder, key cache.Key) error {
	nowhere, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	base, err := New(Config{
		Options: &flags.Options{Action: flags.BootOnly, ForegroundCompilation: true}, JDK: vm.parts.JDK,
		Stdin: nowhere, Stdout: nowhere, Stderr: nowhere, Environ: []string{}, isBase: true,
	})
	if err == nil {
		_, err = folder.Store(key, 0, base.bootToDraft)
		err = errors.Join(err, base.Close())
	}
	return errors.Join(err, nowhere.Close())
}

func (vm *VM) bootToDraft() (*core.Draft, error) {
	if status, err := vm.Run(); err != nil || status != 0 {
		return nil, cmp.Or(err, errReported)
	}
	vm.stop()
	return vm.draft()
}
