package command

import (
	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/loader/jdk"
	"github.com/weft-jvm/weft/vm/native"
)

// dumpThreadsToFile has the class library write the dump, which groups the threads by their executors.
func (c *call) dumpThreadsToFile() error {
	if c.JDK.Release < jdk.Release21 {
		return core.UnsupportedOperationException.Errorf("Thread.dump_to_file needs JDK 21 or later; use Thread.print")
	}
	method, known := map[string]string{"": "dumpThreads", "plain": "dumpThreads", "json": "dumpThreadsToJson"}[c.values["-format"]]
	if !known {
		return core.IllegalArgumentException.Errorf("The format is neither plain nor json.")
	}
	path, err := c.NewString(expandPID(c.values["filepath"]))
	if err != nil {
		return err
	}
	reply, err := native.MethodOf("jdk/internal/vm/ThreadDumper", method, "(Ljava/lang/String;Z)[B").
		CallObject(c.Env, native.Arg(path), native.Arg(c.isSet("-overwrite")))
	if err == nil {
		c.printf("%s", c.Bytes(reply))
	}
	return err
}
