package compare

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

func addMeasure(r *results.Result, suite string, name workloads.Measure, rounds ...float64) {
	r.Measures = append(r.Measures, results.Measure{Name: name, Subject: results.Subject{Suite: suite}, P50: rounds[0], Rounds: rounds})
}

func startupRun(rounds ...float64) *results.Result {
	r := &results.Result{Suites: []results.Suite{
		{Name: "slo", Primary: workloads.MeasureStartup, Workload: "abc"},
		{Name: "probes", Primary: workloads.MeasureFirstProbe},
	}}
	addMeasure(r, "slo", workloads.MeasureStartup, rounds...)
	return r
}

// around returns ten rounds that wobble about a level.
func around(level, wobble float64) []float64 {
	rounds := []float64{0, 1, -1, 0.5, -0.5, 0.2, -0.8, 0.9, -0.1, 0.3}
	for i := range rounds {
		rounds[i] = level + wobble*rounds[i]
	}
	return rounds
}

func compared(t *testing.T, base, head *results.Result, paired bool) *Comparison {
	c, err := Results(base, head, Options{Paired: paired})
	require.NoError(t, err)
	return c
}

func TestTrimmedIntervalMatchesAWorkedExample(t *testing.T) {
	// Trimming leaves 3 to 8. The winsorised sum of squares is 42.5, and t(0.975, 5) is 2.5706.
	got := trim([]float64{-50, 2, 3, 4, 5, 6, 7, 8, 9, 100}).interval(0.05)
	assert.InDelta(t, 5.5, got.Estimate, 1e-9)
	assert.InDelta(t, 5.5+2.5706*1.19024, got.High, 1e-3)
}

func TestMeasureVerdicts(t *testing.T) {
	for name, test := range map[string]struct {
		head    []float64
		paired  bool
		verdict Verdict
		status  int
	}{
		"slower":                     {around(0.190, -0.003), true, Regressed, 1},
		"faster":                     {around(0.150, -0.003), true, Improved, 0},
		"surely but hardly slower":   {around(0.175, 0.002), true, Unchanged, 0},
		"surely 7% slower":           {around(0.182, 0.002), true, Regressed, 1},
		"identical":                  {around(0.170, 0.002), true, Unchanged, 0},
		"noisy":                      {around(0.170, 0.1), true, Inconclusive, 3},
		"stored, far slower":         {around(0.670, 0.003)[:3], false, Regressed, 1},
		"stored, about a tenth more": {around(0.188, 0.003), false, Inconclusive, 3},
		"stored, a single round":     {[]float64{5}, false, None, 3},
		"live, with nothing judged":  {around(5, 0.003)[:9], true, None, 3},
	} {
		t.Run(name, func(t *testing.T) {
			c := compared(t, startupRun(around(0.170, 0.002)...), startupRun(test.head...), test.paired)
			assert.Equal(t, test.verdict, c.Measures[0].Verdict)
			assert.Equal(t, test.status, c.ExitStatus())
			assert.Equal(t, test.verdict != Inconclusive, c.Settled())
			assert.NoError(t, c.Write(t.TempDir()))
		})
	}
}

func TestOnlyPrimaryMeasuresWithRoundsDecide(t *testing.T) {
	base, head := startupRun(around(0.17, 0.002)...), startupRun(around(0.17, -0.002)...)
	addMeasure(base, "probes", workloads.MeasureFirstProbe, 1)
	addMeasure(head, "probes", workloads.MeasureFirstProbe, 9)
	addMeasure(base, "slo", results.Scheduling, around(0.01, 0.001)...)
	addMeasure(head, "slo", results.Scheduling, around(0.03, 0.002)...)
	c := compared(t, base, head, true)
	assert.Equal(t, None, c.Measures[1].Verdict)
	assert.Equal(t, Regressed, c.Measures[2].Verdict)
	assert.Equal(t, results.ExitOK, c.ExitStatus())

	base.Measures[1].Rounds, head.Measures[1].Rounds = around(1, 0.01), around(1, 0.02)
	assert.Greater(t, compared(t, base, head, true).Measures[0].Difference.High, c.Measures[0].Difference.High,
		"two primary measures share alpha")

	head.Incomplete = "interrupted"
	assert.Equal(t, results.ExitInconclusive, compared(t, base, head, true).ExitStatus())
}

func TestCheckChanges(t *testing.T) {
	const pass, fail, known, unsure, skip = results.Pass, results.Fail, results.Known, results.Inconclusive, results.Skip
	for _, test := range []struct {
		id         string
		base, head results.Verdict
		change     Change
		status     int
	}{
		{"a", pass, pass, Same, 0}, {"a", known, known, Same, 0}, {"a", skip, Absent, Same, 0},
		{"a", pass, fail, Broken, 1}, {"a", pass, known, Broken, 1}, {"a", known, fail, Broken, 1}, {"a", Absent, fail, Broken, 1},
		{"a", known, pass, Fixed, 0}, {"a", fail, pass, Fixed, 0},
		{"a", fail, fail, StillFailing, 0}, {"a", fail, known, Changed, 0}, {"a", skip, pass, Changed, 0},
		{"a", pass, unsure, Unsettled, 3}, {"a", unsure, fail, Unsettled, 3}, {"a", pass, skip, Unsettled, 3}, {"a", pass, Absent, Unsettled, 3},
		{"sli.timely", pass, known, Same, 0}, {"sli.timely", known, pass, Same, 0}, {"sli.timely", known, fail, Broken, 1},
	} {
		side := func(verdict results.Verdict) *results.Result {
			r := startupRun(around(0.17, 0.002)...)
			if verdict != Absent {
				r.Checks = []results.Check{{ID: test.id, Verdict: verdict}}
			}
			return r
		}
		assert.Equal(t, test.change, ChangeOf(Key{Name: test.id}, test.base, test.head), test)
		assert.Equal(t, test.status, compared(t, side(test.base), side(test.head), true).ExitStatus(), test)
	}
}

func TestOnlyASettledKubeletsLateProbeIsABreak(t *testing.T) {
	for age, change := range map[string]Change{"young": Same, "settled": Broken} {
		check := Key{Suite: "probes", Name: "probe.prompt", Label: "kubeletAge=" + age + ",probe=startup"}
		assert.Equal(t, change, ChangeOf(check, results.Pass, results.Known), age)
	}
}

func TestRefusesStoredRunsThatDifferInMoreThanTheBuild(t *testing.T) {
	for want, change := range map[string]func(*results.Result){
		"provider: none → kind":             func(r *results.Result) { r.Environment.Provider = "kind" },
		"0 cores → /, 8 cores":              func(r *results.Result) { r.Environment.Machine.Cores = 8 },
		"scenarios of suite slo: abc → def": func(r *results.Result) { r.Suites[0].Workload = "def" },
		"suites: probes,slo → slo":          func(r *results.Result) { r.Suites = r.Suites[:1] },
	} {
		head := startupRun(0.17)
		change(head)
		_, err := Results(startupRun(0.17), head, Options{})
		assert.ErrorContains(t, err, want)
	}
	_, err := Results(startupRun(0.17), startupRun(0.17), Options{SmallestEffect: 10})
	assert.ErrorContains(t, err, "fraction")
}

func TestReportsNameThePhaseTheCheckAndTheBuild(t *testing.T) {
	side := func(version string, reporting, wobble float64, verdict results.Verdict) *results.Result {
		r := startupRun(around(0.15+reporting, wobble)...)
		addMeasure(r, "slo", results.ContainerStart, around(0.15, wobble/50)...)
		addMeasure(r, "slo", results.Reporting, around(reporting, wobble)...)
		r.Environment.Kubelet = version
		r.Environment.Components = map[string]cluster.Component{"runc": {SHA256: version}}
		r.Checks = []results.Check{{ID: "sli.init-excluded", Verdict: verdict, Message: "as expected"}}
		return r
	}
	c := compared(t, side("v1.34.3", 0.52, 0.1, results.Known), side("v1.37.2", 0.02, 0.005, results.Pass), true)
	dir := t.TempDir()
	require.NoError(t, c.Write(dir))
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(content)
	}
	var terminal strings.Builder
	c.Summary(&terminal, false)

	for _, text := range []string{terminal.String(), read(MarkdownFile), read(HTMLFile)} {
		assert.Contains(t, text, "startup improved by 506 ms (reporting -506 ms); 1 check fixed")
		assert.Contains(t, text, "kubelet: v1.34.3 → v1.37.2")
		assert.Contains(t, text, "runc binary: v1.34.3 → v1.37.2")
	}
	assert.Contains(t, read(HTMLFile), "Where the time moved")
	assert.Regexp(t, `(?s)"measures": \[\s*{\s*"name": "startup".*"case": {},\s*"base": 0.67.*"head": 0.17.*"verdict": "improved"`, read(JSONFile))
}

// BenchmarkCompare compares and reports the measures of about one full run, and of ten.
func BenchmarkCompare(b *testing.B) {
	for _, measures := range []int{600, 6000} {
		b.Run(fmt.Sprint("measures=", measures), func(b *testing.B) {
			base, head, out := startupRun(0.17), startupRun(0.17), b.TempDir()
			for i := range measures {
				addMeasure(base, fmt.Sprint("suite-", i), workloads.MeasureStartup, around(0.17, 0.002)...)
				addMeasure(head, fmt.Sprint("suite-", i), workloads.MeasureStartup, around(0.20, 0.002)...)
			}
			for b.Loop() {
				c, err := Results(base, head, Options{Paired: true})
				require.NoError(b, err)
				require.NoError(b, c.Write(out))
			}
		})
	}
}
