// Command measure times programs on weft and on each JDK's own java. bench/compare runs it.
//
// A program is one Java file, or a folder with an app.json. Its first run on weft has an empty start-up cache.
// The later ones alternate with HotSpot's, so that a slow spell of the machine falls on both.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/weft-jvm/weft/loader/jdk"
)

func main() {
	weft := flag.String("weft", "", "the `binary` to time")
	homes := flag.String("jdks", "", "the JDKs' `folders`, separated by colons")
	docs := flag.String("write", "", "put the tables and the chart into performance.md in this `folder`")
	flag.Parse()
	if err := run(*weft, filepath.SplitList(*homes), flag.Args(), *docs); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(weft string, homes, folders []string, docs string) (err error) {
	scratch, err := os.MkdirTemp("", "weft-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	var r report
	var timers []timer
	for _, home := range homes {
		installed, err := jdk.Open(home)
		if err != nil {
			return err
		}
		r.Releases, timers = append(r.Releases, installed.Release), append(timers, timer{weft, installed, scratch})
	}
	for _, folder := range folders {
		programs, err := programsIn(folder)
		if err != nil {
			return err
		}
		g := group{Name: filepath.Base(folder)}
		for _, p := range programs {
			measured := row{Name: p.name}
			for _, t := range timers {
				figures, err := t.measure(p)
				if err != nil {
					return fmt.Errorf("%s on JDK %d: %w", p.name, t.jdk.Release, err)
				}
				measured.Figures = append(measured.Figures, figures)
			}
			fmt.Fprintln(os.Stderr, "measured", p.name)
			g.Rows = append(g.Rows, measured)
		}
		r.Groups = append(r.Groups, g)
	}
	if docs != "" {
		return r.write(docs)
	}
	return pages.ExecuteTemplate(os.Stdout, "tables", r)
}

// write replaces what lies between the two markers of the page.
func (r report) write(docs string) error {
	const begin, end = "<!-- bench/compare writes from here -->\n", "<!-- to here -->\n"
	path := filepath.Join(docs, "performance.md")
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, _, _ := bytes.Cut(page, []byte(begin))
	_, after, found := bytes.Cut(page, []byte(end))
	if !found {
		return fmt.Errorf("%s has no place for the tables", path)
	}
	var tables, chart bytes.Buffer
	if err := errors.Join(pages.ExecuteTemplate(&tables, "tables", r), pages.ExecuteTemplate(&chart, "chart", r)); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, fmt.Appendf(nil, "%s%s%s%s%s", before, begin, &tables, end, after), 0o644),
		os.WriteFile(filepath.Join(docs, "performance.svg"), chart.Bytes(), 0o644))
}
