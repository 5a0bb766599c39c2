package reports

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
)

type junitCounts struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     float64 `xml:"time,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	Time      float64       `xml:"time,attr"`
	Failure   *junitMessage `xml:"failure"`
	Error     *junitMessage `xml:"error"`
	Skipped   *junitMessage `xml:"skipped"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a test case for each check. The report has a failure or an
// error exactly when the run's exit status is not 0.
func writeJUnit(w io.Writer, r *results.Result) error {
	report := junitReport{junitCounts: junitCounts{Name: "startline", Time: r.Seconds}}
	for _, check := range r.Checks {
		report.add(r, check.Suite, junitCheck(check, r.Strict))
	}
	for _, suite := range r.Suites {
		if suite.Skipped != "" {
			report.add(r, suite.Name, junitCase{Name: suite.Name, Skipped: &junitMessage{Message: suite.Skipped}})
		}
	}
	for _, problem := range runProblems(r) {
		text := strings.Join(append([]string{problem.text}, r.Caveats()...), "\n")
		report.add(r, "run", junitCase{Name: problem.id, Error: &junitMessage{problem.text, text}})
	}

	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(report)
}

func junitCheck(check results.Check, strict bool) junitCase {
	lines := []string{check.Message}
	if check.Evidence != "" {
		lines = append(lines, "evidence: "+check.Evidence)
	}
	for _, defect := range check.Defects {
		lines = append(lines, strings.TrimSpace("known defect "+defect.ID+": "+defect.Summary+" "+defect.Link))
	}
	for _, defect := range check.Fixed {
		lines = append(lines, "fixed defect "+defect.ID+": "+defect.Summary)
	}
	message := &junitMessage{string(check.Verdict) + ": " + check.Message, strings.Join(lines, "\n")}

	testCase := junitCase{Name: render.Titled(check.ID, check.Subject)}
	switch {
	case check.Verdict == results.Pass:
		testCase.Output = message.Text
	case check.Verdict == results.Fail, check.Verdict == results.Known && strict:
		testCase.Failure = message
	case check.Verdict == results.Inconclusive:
		testCase.Error = message
	default:
		testCase.Skipped = message
	}
	return testCase
}

func (j *junitReport) add(r *results.Result, suiteName string, testCase junitCase) {
	testCase.ClassName = "startline." + suiteName
	if r.Environment.Simulated {
		testCase.ClassName = "startline.simulated." + suiteName
	}
	i := slices.IndexFunc(j.Suites, func(suite *junitSuite) bool { return suite.Name == testCase.ClassName })
	if i < 0 {
		suite := &junitSuite{
			junitCounts: junitCounts{Name: testCase.ClassName, Time: r.Suite(suiteName).Seconds},
			Timestamp:   r.Started.UTC().Format(time.RFC3339),
			Properties:  []junitProperty{{"provider", r.Environment.Provider}, {"kubelet", r.Environment.Kubelet}},
		}
		i, j.Suites = len(j.Suites), append(j.Suites, suite)
	}
	j.Suites[i].Cases = append(j.Suites[i].Cases, testCase)
	j.Suites[i].count(testCase)
	j.count(testCase)
}

func (c *junitCounts) count(testCase junitCase) {
	c.Tests++
	switch {
	case testCase.Failure != nil:
		c.Failures++
	case testCase.Error != nil:
		c.Errors++
	case testCase.Skipped != nil:
		c.Skipped++
	}
}
