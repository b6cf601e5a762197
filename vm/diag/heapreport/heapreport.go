// Package heapreport finds what fills a heap dump, and what keeps it there.
//
// An object retains those that every path from a root reaches through it: its subtree in the dominator tree.
// The dump is read three times and never held: for the ids, for the references, and for the names of threads.
//
// Invariants:
//   - Memory grows with the number of objects and references, and time hardly faster. Nothing recurses on the
//     shape of the heap.
//   - A report holds no value from the heap but the names of threads.
//   - Whatever the dump names is escaped by html/template or encoding/json, and stays text.
package heapreport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Make reads a dump and writes its report: a page if the name ends in .html or .htm, and otherwise JSON. It
// tells log of the largest retainer. A dump that cannot be read leaves an earlier report alone.
func Make(reportPath, dumpPath string, log io.Writer) error {
	dump, err := os.Open(dumpPath)
	if err != nil {
		return err
	}
	defer func() { _ = dump.Close() }()
	if err := checkPaths(reportPath, dump); err != nil {
		return err
	}
	r, err := Analyze(dump)
	if err != nil {
		return fmt.Errorf("%s: %w", dumpPath, err)
	}
	r.Dump = filepath.Base(dumpPath)

	var text bytes.Buffer
	if extension := strings.ToLower(filepath.Ext(reportPath)); extension == ".html" || extension == ".htm" {
		err = r.WriteHTML(&text)
	} else {
		err = json.NewEncoder(&text).Encode(r)
	}
	if err == nil {
		err = os.WriteFile(reportPath, text.Bytes(), 0o666)
	}
	if err == nil && len(r.Retainers) > 0 {
		first := r.Retainers[0]
		_, _ = fmt.Fprintf(log, "Wrote %s. Of %s reachable, %s%% is retained by %q.\n", reportPath, size(r.Reachable.Bytes), r.Share(first.Retained), first.Title())
	}
	return err
}

func checkPaths(reportPath string, dump *os.File) error {
	source, err := dump.Stat()
	if err != nil {
		return err
	}
	if !source.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file, and a heap dump is read more than once", dump.Name())
	}
	if existing, err := os.Stat(reportPath); err == nil && os.SameFile(existing, source) {
		return errors.New("the report would replace the dump itself")
	}
	_, err = os.Stat(filepath.Dir(reportPath))
	return err
}
