package lang

import (
	"bytes"
	"io/fs"
	"os"
	"strings"

	"github.com/weft-jvm/weft/core"
	"github.com/weft-jvm/weft/vm/native"
)

func bindTimeZone(c *native.Class) {
	native.Func1(c, "getSystemTimeZoneID", func(e native.Env, _ core.Handle) (core.Handle, error) {
		id := getenv(e.Environ, "TZ")
		if id == "" {
			id = machineTimeZone("/")
		}
		if id == "" {
			return core.Handle{}, nil
		}
		return e.NewString(strings.TrimPrefix(strings.TrimPrefix(id, ":"), "posix/"))
	})
	native.Func0(c, "getSystemGMTOffsetID", func(e native.Env) (string, error) {
		return strings.TrimSuffix("GMT"+e.Threads.Clock().Now().Format("-07:00"), "+00:00"), nil
	})
}

// machineTimeZone names the zone that the files under root select, or returns "".
func machineTimeZone(root string) (id string) {
	if text, err := os.ReadFile(root + "etc/timezone"); err == nil {
		if line, _, _ := strings.Cut(string(text), "\n"); strings.TrimSpace(line) != "" {
			return strings.TrimSpace(line)
		}
	}
	if target, err := os.Readlink(root + "etc/localtime"); err == nil {
		if _, id, found := strings.Cut(target, "zoneinfo/"); found {
			return id
		}
	}
	rules, err := os.ReadFile(root + "etc/localtime")
	if err != nil {
		return ""
	}
	zones := os.DirFS(root + "usr/share/zoneinfo")
	_ = fs.WalkDir(zones, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path == "localtime" || path == "posixrules" {
			return nil
		}
		if candidate, err := fs.ReadFile(zones, path); err == nil && bytes.Equal(candidate, rules) {
			id = path
			return fs.SkipAll
		}
		return nil
	})
	return id
}
