package suite

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weft-jvm/weft/stress"
	"github.com/weft-jvm/weft/stress/junit"
	"github.com/weft-jvm/weft/stress/sim"
)

// Result is the check of one test.
type Result struct {
	Class string `json:"class"`
	Name  string `json:"name"`
	*stress.Report
}

// Verdict is what became of a test.
type Verdict string

// The verdicts.
const (
	Passed       Verdict = "passed"
	Failed       Verdict = "failed"
	Skipped      Verdict = "skipped"
	Inconclusive Verdict = "inconclusive"
)

// Verdict judges a test.
func (r Result) Verdict() Verdict {
	switch {
	case len(r.Failures) > 0:
		return Failed
	case r.Finished() == 0:
		return Inconclusive
	case r.Class != "" && len(r.Outcomes) == 1 && r.Outcomes[0].Stdout == junit.Skipped:
		return Skipped
	default:
		return Passed
	}
}

func (r Result) String() string {
	if r.Verdict() == Skipped {
		return fmt.Sprintf("=== %s\nSKIPPED: it is disabled, or its assumption does not hold.\n", r.Program)
	}
	return fmt.Sprintf("=== %s\n%v", r.Program, r.Report)
}

// Report is the result of the checks of several tests.
type Report struct {
	Selection   string
	Interrupted bool
	Tests       []Result
}

// Of makes a report of one check, of a program that is no test.
func Of(r *stress.Report) *Report {
	return &Report{Selection: r.Program, Tests: []Result{{Name: r.Program, Report: r}}}
}

func (r *Report) count(v Verdict) (n int) {
	for _, test := range r.Tests {
		if test.Verdict() == v {
			n++
		}
	}
	return n
}

// Status is the exit status that the report calls for.
func (r *Report) Status() int {
	switch {
	case r.count(Failed) > 0:
		return stress.StatusFailed
	case r.Interrupted || slices.ContainsFunc(r.Tests, func(test Result) bool { return test.Interrupted }):
		return stress.StatusInterrupted
	case r.count(Inconclusive) > 0:
		return stress.StatusInconclusive
	default:
		return stress.StatusPassed
	}
}

// Summary counts the verdicts, and names the tests that did not pass.
func (r *Report) Summary() string {
	var counts []string
	for _, v := range []Verdict{Passed, Failed, Inconclusive, Skipped} {
		if n := r.count(v); n > 0 || v == Passed {
			counts = append(counts, fmt.Sprint(n, " ", v))
		}
	}
	text := "Tests: " + strings.Join(counts, ", ") + ".\n"
	for _, test := range r.Tests {
		if v := test.Verdict(); v == Failed || v == Inconclusive {
			text += fmt.Sprintf("  %s: %s\n", v, test.Program)
		}
	}
	return text
}

// WriteJSON writes each test's report under "tests", and the fields that every report has, summed over them.
func (r *Report) WriteJSON(w io.Writer) error {
	whole := struct {
		Version  int              `json:"version"`
		Program  string           `json:"program"`
		Runs     int              `json:"runs"`
		Outcomes []stress.Outcome `json:"outcomes"`
		Failures []stress.Failure `json:"failures"`
		Races    []sim.Race       `json:"races"`
		Tests    []Result         `json:"tests"`
	}{stress.ReportVersion, r.Selection, 0, []stress.Outcome{}, []stress.Failure{}, []sim.Race{}, r.Tests}
	for _, test := range r.Tests {
		whole.Runs, whole.Failures = whole.Runs+test.Runs, append(whole.Failures, test.Failures...)
		for _, o := range test.Outcomes {
			if i := slices.IndexFunc(whole.Outcomes, func(known stress.Outcome) bool { return known.Stdout == o.Stdout }); i >= 0 {
				whole.Outcomes[i].Count += o.Count
			} else {
				whole.Outcomes = append(whole.Outcomes, o)
			}
		}
		for _, race := range test.Races {
			if !slices.ContainsFunc(whole.Races, func(known sim.Race) bool { return known.Location == race.Location }) {
				whole.Races = append(whole.Races, race)
			}
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(whole)
}

type xmlSuite struct {
	XMLName  xml.Name  `xml:"testsuite"`
	Name     string    `xml:"name,attr"`
	Tests    int       `xml:"tests,attr"`
	Failures int       `xml:"failures,attr"`
	Errors   int       `xml:"errors,attr"`
	Skipped  int       `xml:"skipped,attr"`
	Time     string    `xml:"time,attr"`
	Cases    []xmlCase `xml:"testcase"`
}

type xmlCase struct {
	Class   string      `xml:"classname,attr"`
	Name    string      `xml:"name,attr"`
	Time    string      `xml:"time,attr"`
	Failure *xmlProblem `xml:"failure"`
	Error   *xmlProblem `xml:"error"`
	Skipped *struct{}   `xml:"skipped"`
	Output  string      `xml:"system-out,omitempty"`
}

type xmlProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteXML writes the format of Ant's JUnit task, which CI servers read. An inconclusive test is an error.
func (r *Report) WriteXML(w io.Writer) error {
	suite := xmlSuite{Name: r.Selection, Tests: len(r.Tests), Failures: r.count(Failed), Errors: r.count(Inconclusive), Skipped: r.count(Skipped)}
	var seconds float64
	for _, test := range r.Tests {
		c := xmlCase{Class: test.Class, Name: test.Name, Time: fmt.Sprintf("%.3f", test.Seconds)}
		switch test.Verdict() {
		case Failed:
			headline, _, _ := strings.Cut(test.Failures[0].Message, "\n")
			c.Failure = &xmlProblem{string(test.Failures[0].Kind), headline, test.Report.String()}
		case Inconclusive:
			c.Error = &xmlProblem{string(Inconclusive), "no run finished", test.Report.String()}
		case Skipped:
			c.Skipped = &struct{}{}
		case Passed:
			c.Output = test.Report.String()
		}
		suite.Cases, seconds = append(suite.Cases, c), seconds+test.Seconds
	}
	suite.Time = fmt.Sprintf("%.3f", seconds)
	text, err := xml.MarshalIndent(suite, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
