package main

import (
	_ "embed" // for the templates
	"math"
	"text/template"
)

//go:embed report.tmpl
var templates string

var pages = template.Must(template.New("").Funcs(template.FuncMap{
	// at is start + step*n, for places in the chart.
	"at":    func(start, step, n int) int { return start + step*n },
	"width": func(ratio float64) int { return int(400 * min(ratio, 1.5)) },
}).Parse(templates))

type report struct {
	Releases []int
	Groups   []group
}

type group struct {
	Name string
	Rows []row
}

// row has figures for each release, or nil.
type row struct {
	Name    string
	Figures []*figures
}

// Ratio is weft's time in a later run over HotSpot's.
func (f *figures) Ratio() float64 { return f.Later / f.HotSpot }

// summary has geometric means of ratios.
type summary struct {
	First, Later, Memory, Worst float64
	WorstName                   string
}

// Summary is of the release at an index. It is nil if no program of the group runs on that.
func (g group) Summary(release int) *summary {
	s, n := &summary{First: 1, Later: 1, Memory: 1}, 0.0
	for _, r := range g.Rows {
		if f := r.Figures[release]; f != nil {
			s.First, s.Later, s.Memory, n = s.First*f.First/f.HotSpot, s.Later*f.Ratio(), s.Memory*f.Memory, n+1
			if f.Ratio() > s.Worst {
				s.Worst, s.WorstName = f.Ratio(), r.Name
			}
		}
	}
	if n == 0 {
		return nil
	}
	s.First, s.Later, s.Memory = math.Pow(s.First, 1/n), math.Pow(s.Later, 1/n), math.Pow(s.Memory, 1/n)
	return s
}
