package probes_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/startline/startline/checks/probes"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

const (
	recording = "probes-v1.37.2"

	slowStartup = "kubeletAge=settled,probe=startup,probeInitialDelay=5s,probePeriod=20s"
	liveness    = "probe=liveness,probeHandler=http,probeInitialDelay=12s,probePeriod=5s"
	allThree    = "probe=all"

	pass, fail, known, unclear = results.Pass, results.Fail, results.Known, results.Inconclusive
)

func TestARealKubelet(t *testing.T) {
	run := fixture.Load(t, recording)
	result := fixture.Judge(run, probes.Rubric)
	assert.Equal(t, map[string][]results.Verdict{
		"pods.all-started":          {pass},
		"probe.not-early":           {pass},
		"probe.within-period":       {pass},
		"probe.prompt":              {known, pass},
		"probe.period":              {pass},
		"probe.after-startup":       {pass},
		"probe.delay-after-startup": {known},
		"probe.counter":             {pass},
	}, fixture.Distinct(result))

	slow := fixture.Check(t, result, "probe.prompt", fixture.Label(fixture.Case(t, run, slowStartup)))
	assert.Equal(t, known, slow.Verdict)
	assert.Regexp(t, `came after 19\.\d\d s, expected at most 8\.00 s: it waited for a tick`, slow.Message)
}

// A young kubelet's first tick is at random, so some come just past the limit.
func TestATickJustPastTheLimitIsKnownOnABusyNode(t *testing.T) {
	run := fixture.Load(t, recording)
	c := fixture.Case(t, run, "kubeletAge=young,probe=startup,probeInitialDelay=5s")
	run.Stalls, run.Lags, run.Queues = nil, nil, evidence.Delays{{End: run.Last, Seconds: run.Last.Since(run.First)}}
	for _, pod := range c.Pods {
		pod.Witness[1].At = pod.Witness[0].At.Add(8.06)
	}
	assert.Equal(t, known, fixture.Check(t, fixture.Judge(run, probes.Rubric), "probe.prompt", fixture.Label(c)).Verdict)
}

// shift moves the probes of one kind by some seconds.
func shift(kind workloads.Probe, seconds float64) func(*evidence.Case) {
	return fixture.EachPod(func(pod *evidence.Pod) {
		for i, line := range pod.Witness {
			if line.Probe == kind {
				pod.Witness[i].At = line.At.Add(seconds)
			}
		}
	})
}

// keep leaves a pod those of its probes whose numbers, from 0, satisfy wanted.
func keep(wanted func(number int) bool) func(*evidence.Case) {
	return fixture.EachPod(func(pod *evidence.Pod) {
		number := -1
		pod.Witness = slices.DeleteFunc(pod.Witness, func(line evidence.WitnessLine) bool {
			if line.Event != evidence.ProbeArrived {
				return false
			}
			number++
			return !wanted(number)
		})
	})
}

func counters(c *evidence.Case) *evidence.Scrape {
	return c.Pods[0].Batch.Scrape(evidence.ProbeMetrics, c.Pods[0].Node, evidence.Probed)
}

func TestFaults(t *testing.T) {
	none := keep(func(int) bool { return false })
	fixture.TryFaults(t, recording, probes.Rubric, []fixture.Fault{
		{Check: "probe.not-early", Name: "the delay is ignored", Case: liveness, Edit: shift(workloads.Liveness, -5), Verdict: fail, Says: "expected at least 11.00 s"},
		{Check: "probe.within-period", Name: "the first tick is missed", Case: liveness, Edit: keep(func(n int) bool { return n > 0 }), Verdict: fail, Says: "expected at most 17.25 s"},
		{Check: "probe.within-period", Name: "no probe comes", Case: liveness, Edit: none, Verdict: fail, Says: "no liveness probe came"},
		{Check: "probe.within-period", Name: "the log is lost", Case: liveness, Verdict: unclear, Edit: fixture.EachPod(func(pod *evidence.Pod) { pod.Witness = nil }), Says: "no witness log"},
		{Check: "probe.prompt", Name: "late, but not at a tick", Case: slowStartup, Edit: shift(workloads.Startup, -6), Verdict: fail, Says: "expected at most 8.00 s"},
		{Check: "probe.prompt", Name: "the defect is fixed", Case: slowStartup, Edit: shift(workloads.Startup, -14), Verdict: pass, Says: "within 8.00 s"},
		{Check: "probe.period", Name: "a probe is skipped", Case: liveness, Edit: keep(func(n int) bool { return n != 1 }), Verdict: fail, Says: "expected"},
		{Check: "probe.period", Name: "the probes stop", Case: liveness, Edit: keep(func(n int) bool { return n == 0 }), Verdict: fail, Says: "probes stopped"},
		{Check: "probe.after-startup", Name: "liveness does not wait", Case: allThree, Edit: shift(workloads.Liveness, -5), Verdict: fail, Says: "expected none until the startup probe had succeeded"},
		{Check: "probe.delay-after-startup", Name: "a wait that the defect does not predict", Case: allThree, Verdict: fail, Says: "expected at least", Edit: fixture.EachPod(func(pod *evidence.Pod) {
			startups := pod.Probes(workloads.Startup, 0, pod.Batch.Until())
			passed := startups[len(startups)-1].At
			pod.Witness = slices.DeleteFunc(pod.Witness, func(line evidence.WitnessLine) bool { return line.At > passed })
			pod.Witness = append(pod.Witness, evidence.WitnessLine{Container: evidence.MainContainer, Event: evidence.ProbeArrived, Probe: workloads.Liveness, At: passed.Add(3)})
		})},
		{Check: "probe.counter", Name: "probes are counted twice", Case: liveness, Verdict: fail, Says: "prober_probe_total has", Edit: func(c *evidence.Case) {
			for i := range counters(c).Series {
				counters(c).Series[i].Value *= 2
			}
		}},
		{Check: "probe.counter", Name: "the metric is missing", Case: liveness, Edit: func(c *evidence.Case) { counters(c).Series = nil }, Verdict: fail, Says: "has 0 successful"},
		{Check: "probe.counter", Name: "the scrape fails", Case: liveness, Edit: func(c *evidence.Case) { counters(c).Error = "EOF" }, Verdict: unclear, Says: "EOF"},
	})
}
