package reports

import (
	"encoding/csv"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/perf/benchfmt"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

func summary(r *results.Result, verbose bool) string {
	var text strings.Builder
	Summary(&text, r, verbose)
	return text.String()
}

func TestSummaryPutsTheGravestFirst(t *testing.T) {
	text := summary(sampleRun(20), false)
	assert.Regexp(t, `(?s)^Failed.*expected by 10 s.*pod pod-9.*Inconclusive.*several-inits.*and 1 more check`+
		`.*mended.*no controller.*p95 ≤ 5 s.*\nFAIL: 1 fail, 1 inconclusive, 2 known, 1 pass in 71.0 s\n$`, text)
	assert.NotContains(t, text, "10 s too much")
	assert.Contains(t, summary(sampleRun(20), true), "10 s too much")
}

func TestAStoredResultLoadsAgain(t *testing.T) {
	dir, r := t.TempDir(), sampleRun(20)
	require.NoError(t, Write(dir, r))
	loaded, err := results.Load(dir)
	require.NoError(t, err)
	assert.Equal(t, summary(r, true), summary(loaded, true))
	assert.NoError(t, Write(dir, loaded), "it has no pods or samples to draw")
	assert.Contains(t, written(t, &results.Result{})(results.File), `"checks": []`)
}

func TestOneFailedFileLosesNoOther(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, JUnitFile, "in-the-way"), 0o755))
	require.ErrorContains(t, Write(dir, sampleRun(20)), JUnitFile)
	for _, name := range []string{results.File, HTMLFile, MarkdownFile, PodsFile, BenchFile} {
		assert.FileExists(t, filepath.Join(dir, name))
	}
	temporary, err := filepath.Glob(filepath.Join(dir, ".*"))
	require.NoError(t, err)
	assert.Empty(t, temporary)
}

func TestJUnitAgreesWithTheExitStatus(t *testing.T) {
	// Each bit turns on one verdict or one condition of the run.
	for bits := range 1 << 8 {
		r := &results.Result{Strict: bits&32 != 0, Suites: []results.Suite{{Name: "gates", Skipped: "no Kueue", Named: bits&64 != 0}}}
		if bits&128 != 0 {
			r.Incomplete = "interrupted"
		}
		for i, verdict := range results.Verdicts {
			if bits&(1<<i) != 0 {
				r.Checks = append(r.Checks, results.Check{ID: string(verdict), Verdict: verdict})
			}
		}
		var text strings.Builder
		require.NoError(t, writeJUnit(&text, r))
		var report junitReport
		require.NoError(t, xml.Unmarshal([]byte(text.String()), &report))
		assert.Equal(t, r.ExitStatus() == results.ExitFailed, report.Failures > 0, text.String())
		assert.Equal(t, r.ExitStatus() == results.ExitOK, report.Failures+report.Errors == 0, text.String())
		assert.Equal(t, strings.Count(text.String(), "<testcase "), report.Tests)
	}
}

func TestPodsHaveAColumnForEachParameterAndMeasure(t *testing.T) {
	r := &results.Result{Pods: []results.Pod{
		{Subject: &results.Subject{Suite: "a", Case: workloads.Params{"priority": "-10"}}, Namespace: "n", Name: "p", Outcome: "started",
			Values: []results.Value{{Name: "startup", Seconds: 0.25}}},
		{Subject: &results.Subject{Suite: "a", Scenario: "=1+1"}, Namespace: "n", Name: "q", Outcome: "timed out, pending"},
	}}
	assert.Equal(t, "namespace,name,suite,scenario,node,outcome,priority,startup\n"+
		"n,p,a,,,started,-10,0.250000\n"+
		"n,q,a,'=1+1,,\"timed out, pending\",,\n", written(t, r)(PodsFile))
}

func TestPerfdashHasMilliseconds(t *testing.T) {
	r := sampleRun(20)
	r.Measures = []results.Measure{{Name: "startup", Subject: results.Subject{Suite: "my_suite"}, P50: 0.25, P90: 0.5, P99: 1}}
	assert.JSONEq(t, `{"version": "1.0", "dataItems": [{"data": {"Perc50": 250, "Perc90": 500, "Perc99": 1000},
		"unit": "ms", "labels": {"Metric": "pod_startup", "Case": "default"}}]}`,
		written(t, r)("PodStartupLatency_my-suite_startline_2026-03-01T02-00-00Z.json"))
}

func TestBenchHasALineForEachRound(t *testing.T) {
	r := &results.Result{Measures: []results.Measure{{
		Name: "sli", N: 40, Rounds: []float64{0.17, 0.19},
		Subject: results.Subject{Suite: "slo", Scenario: "my pods/1", Case: workloads.Params{"priority": "-10"}},
	}}}
	var rounds []float64
	for reader := benchfmt.NewReader(strings.NewReader(written(t, r)(BenchFile)), BenchFile); reader.Scan(); {
		line, ok := reader.Result().(*benchfmt.Result)
		require.True(t, ok, reader.Result())
		assert.Equal(t, "Pod/suite=slo/scenario=my_pods_1/priority=-10/measure=sli", line.Name.String())
		seconds, _ := line.Value("sec/op")
		rounds = append(rounds, seconds)
	}
	assert.Equal(t, r.Measures[0].Rounds, rounds)
}

func TestEveryReportLabelsASimulatedOrIncompleteRun(t *testing.T) {
	r := sampleRun(20)
	r.Incomplete, r.Environment.Simulated = "interrupted", true
	read := written(t, r)
	texts := map[string]string{"terminal": summary(r, false)}
	for _, name := range []string{results.File, HTMLFile, JUnitFile, MarkdownFile, PodsFile, BenchFile, "PodStartupLatency_slo_*"} {
		texts[name] = read(name)
	}
	for name, text := range texts {
		assert.Contains(t, strings.ToLower(text), "simulated", name)
		assert.Contains(t, strings.ToLower(text), "incomplete", name)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const text = "<script>x</script> | [a](b) @team \x1b[2J\n# title ]]>"
	r := sampleRun(20)
	r.Pods[0].Scenario = text
	r.Environment.Command, r.Environment.KubeletConfig, r.Environment.Kubelet = text, text, text
	r.Checks[4].Message, r.Checks[1].Defects[0].Link = text, "javascript:x"
	read := written(t, r)

	assert.NotContains(t, summary(r, true), "\x1b")
	assert.NotRegexp(t, `<script|href="javascript`, read(HTMLFile))
	assert.NotRegexp(t, `<script|[^\\]\| \\?\[a|[^\\]\[a\]|@team|\n# title`, strings.ReplaceAll(read(MarkdownFile), "| &lt;", ""))
	assert.NoError(t, xml.Unmarshal([]byte(read(JUnitFile)), &junitReport{}))
	rows, err := csv.NewReader(strings.NewReader(read(PodsFile))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, text, rows[1][slices.Index(rows[0], "scenario")])
}

func TestMarkdownStaysUnderItsLimit(t *testing.T) {
	r := sampleRun(20)
	for i := range 5000 {
		r.Checks = append(r.Checks, results.Check{ID: strconv.Itoa(i), Verdict: results.Fail, Message: "too slow by far"})
	}
	markdown := written(t, r)(MarkdownFile)
	assert.LessOrEqual(t, len(markdown), render.MarkdownLimit)
	assert.Regexp(t, `(?s)5001 fail.*Cut short`, markdown)
}

func TestAppendStepSummary(t *testing.T) {
	dir := t.TempDir()
	markdown, step := filepath.Join(dir, MarkdownFile), filepath.Join(dir, "step")
	t.Setenv("GITHUB_STEP_SUMMARY", "")
	require.NoError(t, AppendStepSummary(markdown))

	t.Setenv("GITHUB_STEP_SUMMARY", step)
	require.NoError(t, os.WriteFile(step, []byte("earlier\n"), 0o644))
	require.NoError(t, os.WriteFile(markdown, []byte("ours\n"), 0o644))
	require.NoError(t, AppendStepSummary(markdown))
	content, err := os.ReadFile(step)
	require.NoError(t, err)
	assert.Equal(t, "earlier\nours\n", string(content))
}

func BenchmarkWrite(b *testing.B) {
	for _, pods := range []int{15_000, 150_000} {
		b.Run("pods="+strconv.Itoa(pods), func(b *testing.B) {
			dir, r := b.TempDir(), sampleRun(pods)
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, Write(dir, r))
			}
		})
	}
}
