package sli_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/checks/sli"
	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/results"
)

// Labels of cases in the recordings.
const (
	noInit      = "initContainers=0,initRuntime=2s"
	oneInit     = "initContainers=1,initRuntime=2s"
	threeInits  = "initContainers=3,initRuntime=2s"
	gated       = "schedulingGate=2s"
	stateful    = "volume=hostPath"
	stateless   = "volume=emptyDir"
	bigPull     = "sizes:imageSize=100Mi"
	cached      = "cached:imageCache=cached,imageSize=100Mi"
	pullAndInit = "sizes:imageSize=20Mi,initContainers=1,initImageSize=20Mi,initRuntime=2s"
	twoFailures = "failed-pull:imageSize=5Mi,initContainers=1,initImageSize=5Mi,initRuntime=3s,pullFailures=1"
	failThenHit = "failed-then-cached:imageCache=shared,imageSize=5Mi,pullFailures=1"
)

type expectation struct {
	id, label string
	verdict   results.Verdict
}

func expect(t *testing.T, run *evidence.Run, expectations ...expectation) *results.Result {
	t.Helper()
	result := fixture.Judge(run, sli.Rubric)
	for _, want := range expectations {
		check := fixture.Check(t, result, want.id, want.label)
		assert.Equal(t, want.verdict, check.Verdict, "%s %s: %s", want.id, want.label, check.Message)
	}
	return result
}

func TestRealKubelets(t *testing.T) {
	const pass, known = results.Pass, results.Known
	for i, release := range []string{"v1.34.3", "v1.37.2"} {
		by := func(verdicts ...results.Verdict) results.Verdict { return verdicts[i] }
		result := expect(t, fixture.Load(t, "sli-"+release),
			expectation{"sli.init-excluded", noInit, pass},
			expectation{"sli.init-excluded", oneInit, by(known, pass)},
			expectation{"sli.init-excluded", threeInits, known},
			expectation{"sli.stateful-excluded", stateful, by(known, pass)},
			expectation{"sli.stateful-excluded", stateless, pass},
			expectation{"sli.unschedulable-excluded", gated, known},
			expectation{"sli.pull-excluded", bigPull, pass},
			expectation{"sli.pull-excluded", pullAndInit, pass},
			expectation{"sli.pull-excluded", failThenHit, by(known, pass)},
			expectation{"sli.pull-excluded", twoFailures, by(pass, known)},
			expectation{"sli.timely", "", known},
			expectation{"sli.accuracy", "", known},
			expectation{"sli.pod-start", "", known},
			expectation{"sli.sandbox", "", by(known, pass)},
			expectation{"sli.image-pull", "", pass},
		)
		assert.Equal(t, results.ExitOK, result.ExitStatus(), release)
		assert.False(t, slices.ContainsFunc(result.Checks, func(check results.Check) bool { return check.Fixed != nil }), release)
		assert.Len(t, result.Notes, 2, "one for each case with a sidecar")
	}
}

// misreport makes the kubelet of a recording say something else of one case's
// pods, in its log and its histograms alike. Change returns the samples to keep.
func misreport(t *testing.T, label string, change func(evidence.KubeletSample) []evidence.KubeletSample) *evidence.Run {
	run := fixture.Load(t, "sli-v1.37.2")
	for _, batch := range run.Suites[0].Batches {
		var samples []evidence.KubeletSample
		for _, sample := range batch.Samples {
			c := batch.Suite.Pod(sample.Pod).Case
			if c == nil || (results.Subject{Suite: "sli", Scenario: c.Scenario, Case: c.Spec.Params}).Label() != label {
				samples = append(samples, sample)
				continue
			}
			after := batch.Scrape(evidence.KubeletMetrics, sample.Node, evidence.Started)
			enter(after, sample, -1)
			for _, changed := range change(sample) {
				enter(after, changed, 1)
				samples = append(samples, changed)
			}
		}
		batch.Samples = samples
	}
	return run
}

func enter(scrape *evidence.Scrape, sample evidence.KubeletSample, times int64) {
	observe(scrape, evidence.PodStartTotal, sample.Total, times)
	if !sample.Stateful {
		observe(scrape, evidence.PodStartSLI, sample.SLI, times)
	}
}

func observe(scrape *evidence.Scrape, metric string, value float64, times int64) {
	i := slices.IndexFunc(scrape.Series, func(series evidence.Series) bool { return series.Name == metric })
	series := &scrape.Series[i]
	series.Count, series.Sum = series.Count+times, series.Sum+float64(times)*value
	for i, bound := range series.Bounds {
		if value <= bound {
			series.Buckets[i] += times
		}
	}
}

type samples = []evidence.KubeletSample

func shift(sli, total float64) func(evidence.KubeletSample) samples {
	return func(s evidence.KubeletSample) samples {
		s.SLI, s.Total = s.SLI+sli, s.Total+total
		return samples{s}
	}
}

func TestAKubeletThatMisreportsFails(t *testing.T) {
	for name, test := range map[string]struct {
		id, label string
		change    func(evidence.KubeletSample) samples
	}{
		"250 ms high":             {"sli.init-excluded", noInit, shift(0.25, 0)},
		"250 ms low":              {"sli.init-excluded", oneInit, shift(-0.25, 0)},
		"a defect of the past":    {"sli.init-excluded", oneInit, shift(2, 0)},
		"an error on a known one": {"sli.init-excluded", threeInits, shift(0.25, 0)},
		"gated, and 250 ms off":   {"sli.unschedulable-excluded", gated, shift(0.25, 0)},
		"pull left in":            {"sli.pull-excluded", bigPull, func(s evidence.KubeletSample) samples { s.SLI = s.Total; return samples{s} }},
		"subtracted twice":        {"sli.pull-excluded", pullAndInit, shift(-2, 0)},
		"negative":                {"sli.pull-excluded", bigPull, func(s evidence.KubeletSample) samples { s.SLI = -0.01; return samples{s} }},
		"cached, yet subtracted":  {"sli.pull-excluded", cached, shift(-0.25, 0)},
		"stateful counted":        {"sli.stateful-excluded", stateful, func(s evidence.KubeletSample) samples { s.Stateful = false; return samples{s} }},
		"stateless left out":      {"sli.stateful-excluded", stateless, func(s evidence.KubeletSample) samples { s.Stateful = true; return samples{s} }},
		"counted twice":           {"sli.counted-once", noInit, func(s evidence.KubeletSample) samples { return samples{s, s} }},
		"not counted":             {"sli.counted-once", noInit, func(evidence.KubeletSample) samples { return nil }},
		"total 250 ms high":       {"sli.total", noInit, shift(0.25, 0.25)},
		"total 250 ms low":        {"sli.total", noInit, shift(-0.25, -0.25)},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, misreport(t, test.label, test.change), expectation{test.id, test.label, results.Fail})
		})
	}
	expect(t, misreport(t, noInit, shift(30, 30)), expectation{"sli.timely", "", results.Fail}, expectation{"sli.accuracy", "", results.Fail})
}

func TestAKubeletThatCountsFromTheRealCreationIsAccurate(t *testing.T) {
	run := fixture.Load(t, "sli-v1.37.2")
	for _, batch := range run.Suites[0].Batches {
		after := batch.Scrape(evidence.KubeletMetrics, "node-1", evidence.Started)
		for i, sample := range batch.Samples {
			pod := batch.Suite.Pod(sample.Pod)
			enter(after, sample, -1)
			batch.Samples[i].Total = pod.Started.At.Since(pod.Sent)
			enter(after, batch.Samples[i], 1)
		}
	}
	expect(t, run, expectation{"sli.accuracy", "", results.Pass})
}

func TestShortLivedPods(t *testing.T) {
	const label = "containers=3,runtime=1ms"
	expect(t, fixture.Load(t, "defects-v1.37.2"), expectation{"sli.short-lived", label, results.Known})

	sampled := func(times int) func(*evidence.Case) {
		return fixture.EachPod(func(pod *evidence.Pod) {
			sample := evidence.KubeletSample{Node: pod.Node, Pod: pod.Name, SLI: 1, Total: 1, Stage: evidence.Started}
			pod.Batch.Samples = append(pod.Batch.Samples, slices.Repeat(samples{sample}, times)...)
			enter(pod.Batch.Scrape(evidence.KubeletMetrics, pod.Node, evidence.Started), sample, int64(times))
		})
	}
	fixture.TryFaults(t, "defects-v1.37.2", sli.Rubric, []fixture.Fault{
		{Check: "sli.short-lived", Name: "the defect is fixed", Case: label, Edit: sampled(1), Verdict: results.Pass, Says: "one sample of each pod"},
		{Check: "sli.short-lived", Name: "two samples each", Case: label, Edit: sampled(2), Verdict: results.Fail, Says: "took 2 total"},
		{Check: "sli.short-lived", Name: "no container had ended", Case: label, Verdict: results.Fail, Says: "took 0 total",
			Edit: fixture.EachPod(func(pod *evidence.Pod) { pod.State.Containers = nil })},
	})
}

func TestARestartsControlIsNoPartOfTheHistogramsBeforeIt(t *testing.T) {
	result := fixture.Judge(fixture.Load(t, "defects-v1.37.2"), sli.Rubric)
	assert.Equal(t, []results.Verdict{results.Pass}, fixture.Distinct(result)["sli.sandbox"])
}

func TestAPatchedKubeletIsAnnouncedAsFixed(t *testing.T) {
	result := expect(t, misreport(t, threeInits, shift(-6, 0)), expectation{"sli.init-excluded", threeInits, results.Pass})
	fixed := fixture.Check(t, result, "sli.init-excluded", threeInits).Fixed
	require.Len(t, fixed, 1)
	assert.Equal(t, "sli-includes-several-inits", fixed[0].ID)
}

func TestADefectOutsideItsReleasesFails(t *testing.T) {
	run := fixture.Load(t, "sli-v1.34.3")
	run.Cluster.Components["kubelet"] = cluster.Component{Version: "v1.37.2"}
	expect(t, run, expectation{"sli.init-excluded", oneInit, results.Fail}, expectation{"sli.sandbox", "", results.Fail})
}

func editSeries(metric string, edit func(*evidence.Series)) fixture.Edit {
	return func(record *evidence.Record) {
		if record.Scrape != nil {
			for i := range record.Scrape.Series {
				if record.Scrape.Series[i].Name == metric {
					edit(&record.Scrape.Series[i])
				}
			}
		}
	}
}

func TestHistogramsAreJudgedWhateverTheLogSays(t *testing.T) {
	scale := func(by float64) func(*evidence.Series) { return func(s *evidence.Series) { s.Sum *= by } }
	for name, test := range map[string]struct {
		id, label string
		edit      fixture.Edit
	}{
		"no SLI metric":           {"sli.init-excluded", noInit, editSeries(evidence.PodStartSLI, func(s *evidence.Series) { s.Name = "renamed" })},
		"SLI in the wrong bucket": {"sli.pull-excluded", bigPull, editSeries(evidence.PodStartSLI, func(s *evidence.Series) { clear(s.Buckets) })},
		"pod start in ms":         {"sli.pod-start", "", editSeries(evidence.PodStart, scale(1000))},
		"sandbox too long":        {"sli.sandbox", "", editSeries(evidence.RunSandbox, scale(3))},
		"pulls halved":            {"sli.image-pull", "", editSeries(evidence.ImagePull, scale(0.5))},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, fixture.Load(t, "sli-v1.37.2", test.edit), expectation{test.id, test.label, results.Fail})
		})
	}
}

func withoutLogs(record *evidence.Record) {
	if record.BatchEnd != nil {
		record.BatchEnd.Logs = false
	}
}

func TestWithoutLogsAScrapeOfOneCaseIsEnough(t *testing.T) {
	expect(t, fixture.Load(t, "sli-v1.37.2", withoutLogs), expectation{"sli.pull-excluded", bigPull, results.Pass})

	run := misreport(t, bigPull, shift(2, 0))
	for _, batch := range run.Suites[0].Batches {
		batch.End.Logs = false
	}
	expect(t, run, expectation{"sli.pull-excluded", bigPull, results.Fail})
}

func TestOtherPeoplesPods(t *testing.T) {
	stranger := func(s evidence.KubeletSample) samples {
		return samples{s, {Node: s.Node, SLI: 9, Total: 9, Stage: s.Stage}}
	}
	run := misreport(t, bigPull, stranger)
	expect(t, run, expectation{"sli.pull-excluded", bigPull, results.Pass})

	for _, batch := range run.Suites[0].Batches {
		batch.End.Logs, batch.Foreign["node-1"] = false, 1
	}
	expect(t, run, expectation{"sli.pull-excluded", bigPull, results.Skip})
}

func TestDoubtfulEvidenceIsInconclusive(t *testing.T) {
	for name, edit := range map[string]fixture.Edit{
		"a starved machine": func(r *evidence.Record) {
			if r.Pod != nil && r.Pod.Node == "" {
				*r = evidence.Record{At: r.At.Add(10), Stall: &evidence.Stall{Seconds: 10}}
			}
		},
		"a failed scrape": func(r *evidence.Record) {
			if r.Scrape != nil {
				r.Scrape.Error = "connection refused"
			}
		},
		"a counter reset": func(r *evidence.Record) {
			if r.Scrape != nil && r.Scrape.Stage == evidence.Started {
				r.Scrape.ProcessStart++
			}
		},
		"a lost witness log": func(r *evidence.Record) {
			if r.Witness != nil {
				*r = evidence.Record{}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, fixture.Load(t, "sli-v1.37.2", edit), expectation{"sli.init-excluded", oneInit, results.Inconclusive})
		})
	}
}
