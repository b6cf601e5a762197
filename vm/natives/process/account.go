package process

import (
	"os"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/heap"
	"github.com/weft-jvm/weft/vm/native"
	"github.com/weft-jvm/weft/vm/natives/posix"
)

const unixSystem = "com/sun/security/auth/module/UnixSystem"

// bindAccount serves the JAAS login module that names the user of the process.
func bindAccount(c *native.Class) {
	native.Proc1(c, "getUnixInfo", func(e native.Env, this core.Handle) error {
		native.FieldOf[int64](unixSystem, "uid").Set(e, this, int64(os.Getuid()))
		native.FieldOf[int64](unixSystem, "gid").Set(e, this, int64(os.Getgid()))
		ids, err := os.Getgroups()
		if err != nil {
			return posix.FailIO(err)
		}
		groups, err := e.NewPrimitiveArray(core.Long, len(ids))
		if err != nil {
			return err
		}
		for i, id := range ids {
			heap.Elements[int64](e.Heap, groups.Ref())[i] = int64(id)
		}
		native.FieldOf[core.Handle](unixSystem, "groups").Set(e, this, groups)

		var name string
		if err := e.Blocking(func() { name, _ = posix.UserName(uint32(os.Getuid())) }); err != nil || name == "" {
			return err // an account need not have a name
		}
		javaName, err := e.NewString(name)
		native.FieldOf[core.Handle](unixSystem, "username").Set(e, this, javaName)
		return err
	})
}
