package gates_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/startline/startline/checks/gates"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/results"
)

const pass, fail, known, unclear = results.Pass, results.Fail, results.Known, results.Inconclusive

func TestRealKueues(t *testing.T) {
	type verdicts = map[string][]results.Verdict
	for recording, expected := range map[string]verdicts{
		"gates-v0.19.2": {
			"gate.latency": {pass}, "gate.none-stuck": {pass}, "gate.held-by-quota": {pass},
			"gate.metric-count": {known, pass}, "gate.metric-value": {known, pass}, "gate.metric-accuracy": {known},
		},
		"gates-v0.17.8": {
			"gate.latency": {pass}, "gate.none-stuck": {pass}, "gate.held-by-quota": {pass},
			"gate.metric-count": {known}, "gate.metric-value": {known}, "gate.metric-accuracy": {known},
		},
		"gates-throttled": {"gate.latency": {fail}, "gate.none-stuck": {pass}},
	} {
		assert.Subset(t, fixture.Distinct(fixture.Judge(fixture.Load(t, recording), gates.Rubric)), expected, recording)
	}
}

func TestOnlyTheTopologyUngaterCountsFailedPatches(t *testing.T) {
	verdicts := fixture.Verdicts(fixture.Judge(fixture.Load(t, "gates-v0.19.2"), gates.Rubric), "gate.metric-count")
	assert.Subset(t, verdicts, map[string]results.Verdict{
		"refused:gate=topology": known, "refused:gate=admission": pass, "conflicting:gate=admission": pass,
	})
}

// misreport changes the series of the case's first ClusterQueue in its last scrape.
func misreport(change func(*evidence.Series)) func(*evidence.Case) {
	return func(c *evidence.Case) {
		scrape := c.Pods[0].Batch.Scrape(evidence.KueueMetrics, "", evidence.Ungated)
		for i, series := range scrape.Series {
			if series.Labels["cluster_queue"] == c.Suite.Kueue.Pods[c.Pods[0].Name].ClusterQueue {
				change(&scrape.Series[i])
			}
		}
	}
}

func addToEach(seconds float64) func(*evidence.Case) {
	return misreport(func(s *evidence.Series) { s.Sum += seconds * float64(s.Count) })
}

func TestPastTheCapOnlyCloseAgreementPasses(t *testing.T) {
	for _, test := range []struct {
		stall, offset float64
		verdict       results.Verdict
	}{{0.06, 0, pass}, {0.06, 0.1, unclear}, {0.06, 0.25, unclear}, {0.1, 0, unclear}} {
		run := fixture.Load(t, "gates-v0.19.2")
		c := fixture.Case(t, run, "trickle")
		run.Stalls = nil
		for at := c.Suite.First; at < c.Suite.Last; at = at.Add(0.1) {
			run.Stalls = append(run.Stalls, evidence.Delay{End: at, Seconds: test.stall})
		}
		addToEach(test.offset)(c)
		check := fixture.Check(t, fixture.Judge(run, gates.Rubric), "gate.metric-value", fixture.Label(c))
		assert.Equal(t, test.verdict, check.Verdict, "%v: %s", test, check.Message)
	}
}

func TestFaults(t *testing.T) {
	fixture.TryFaults(t, "gates-v0.19.2", gates.Rubric, []fixture.Fault{
		{Check: "gate.none-stuck", Name: "a pod stays gated", Case: "burst", Verdict: fail, Says: "1 of 60 pods stayed gated",
			Edit: func(c *evidence.Case) { c.Pods[7].State.Gates = []string{evidence.AdmissionGate} }},
		{Check: "gate.none-stuck", Name: "no Workload is admitted", Case: "burst", Verdict: unclear, Says: "never admitted",
			Edit: func(c *evidence.Case) { clear(c.Suite.Kueue.Admissions) }},
		{Check: "gate.held-by-quota", Name: "the gate goes before there is quota", Case: "held", Verdict: fail, Says: "before there was quota",
			Edit: fixture.EachPod(func(pod *evidence.Pod) { pod.Ungated[0].At = pod.Seen.At })},
		{Check: "gate.metric-count", Name: "a sample too many", Case: "trickle", Verdict: fail, Says: "gained 21 samples, expected 20",
			Edit: misreport(func(s *evidence.Series) { s.Count++ })},
		{Check: "gate.metric-count", Name: "a wrong label", Case: "trickle", Verdict: fail, Says: "is_group",
			Edit: misreport(func(s *evidence.Series) { s.Labels["is_group"] = "true" })},
		{Check: "gate.metric-count", Name: "more samples than failed patches", Case: "refused:gate=topology", Verdict: fail, Says: "patches failed",
			Edit: misreport(func(s *evidence.Series) { s.Count += 100 })},
		{Check: "gate.metric-count", Name: "no metric in a release that should have it", Case: "trickle", Verdict: fail, Says: "serves no",
			Edit: func(c *evidence.Case) {
				c.Pods[0].Batch.Scrape(evidence.KueueMetrics, "", evidence.Ungated).Series = nil
			}},
		{Check: "gate.metric-count", Name: "the watch is down", Case: "trickle", Edit: fixture.Blind, Verdict: unclear, Says: "a watch was down"},
		{Check: "gate.metric-value", Name: "each sample is 250 ms high", Case: "trickle", Edit: addToEach(0.25), Verdict: fail, Says: "a sum of"},
		{Check: "gate.metric-value", Name: "empty buckets", Case: "trickle", Verdict: fail, Says: "samples of at most",
			Edit: misreport(func(s *evidence.Series) { clear(s.Buckets) })},
		{Check: "gate.metric-accuracy", Name: "an error on top of the rounding", Case: "trickle", Edit: addToEach(0.25), Verdict: fail, Says: "Kueue reported a mean of"},
		{Check: "gate.metric-accuracy", Name: "the defect is fixed", Case: "trickle", Verdict: pass, Says: "Kueue reported a mean of 10 ms",
			Edit: misreport(func(s *evidence.Series) { s.Sum = 0.010 * float64(s.Count) })},
	})
}

func TestReplacementFaults(t *testing.T) {
	report := func(sum float64) func(*evidence.Case) {
		return misreport(func(s *evidence.Series) { s.Sum, s.Bounds, s.Buckets = sum, nil, nil })
	}
	fixture.TryFaults(t, "gates-replaced", gates.Rubric, []fixture.Fault{
		{Check: "gate.metric-replacement", Name: "the defect is fixed", Case: "replaced", Edit: report(1.5), Verdict: pass, Says: "1.50 s in all"},
		{Check: "gate.metric-replacement", Name: "an error on top", Case: "replaced", Edit: report(30), Verdict: fail, Says: "a sum of 30.00 s"},
	})
}
