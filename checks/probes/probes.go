// Package probes judges when the kubelet probes a container, by the times at
// which the witness received the probes.
//
// D is a probe's initialDelaySeconds and P its periodSeconds.
package probes

import (
	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// Rubric has the checks and measures of probes.
var Rubric = checks.Rubric{
	Checks: []checks.Check{
		{ID: "probe.not-early", Summary: "No probe comes before its initial delay, less 1 s of rounding.", Judge: perProbe(probed, notEarly)},
		{ID: "probe.within-period", Summary: "The first probe comes within one period of the initial delay.", Judge: perProbe(probed, withinPeriod)},
		{ID: "probe.prompt", Summary: "The first probe comes within timeoutSeconds × failureThreshold of the initial delay.", Judge: perProbe(probed, prompt)},
		{ID: "probe.period", Summary: "Probes come one period apart.", Judge: perProbe(repeated, period)},
		{ID: "probe.after-startup", Summary: "No readiness or liveness probe comes before the startup probe has succeeded.", Judge: perProbe(gated, afterStartup)},
		{ID: "probe.delay-after-startup", Summary: "Readiness and liveness delays begin when the startup probe succeeds.", Judge: perProbe(delayShows, delayAfterStartup)},
		{ID: "probe.counter", Summary: "prober_probe_total counts the probes that the container received.", Judge: perProbe(probed, counter)},
	},
	Measures: []checks.Measure{
		ofFirstProbe(workloads.MeasureFirstProbe, func(s series) checks.Sample {
			return checks.Elapsed(s.start, evidence.Milestone{At: s.first()}, s.until)
		}),
		ofFirstProbe(results.ProbeEarliest, func(s series) checks.Sample { return checks.Exact(s.earliest().Since(s.start)) }),
		ofFirstProbe(results.ProbeLatest, func(s series) checks.Sample { return checks.Exact(s.latest().Since(s.start)) }),
	},
}

// The defects that these checks predict.
const (
	waitsForTick   = "first-probe-waits-for-tick"
	delayFromStart = "probe-delay-from-container-start"
)

// A selector says whether a check applies to one kind of a case's probes.
type selector func(*workloads.Case, workloads.Probe) bool

func probed(*workloads.Case, workloads.Probe) bool { return true }

func repeated(c *workloads.Case, kind workloads.Probe) bool {
	return kind != workloads.Startup && c.WatchedPeriods() > 0
}

func gated(c *workloads.Case, kind workloads.Probe) bool {
	return c.Probe == workloads.AllProbes && kind != workloads.Startup
}

// delayShows leaves out cases in which the wait for a tick could pass for the delay.
func delayShows(c *workloads.Case, kind workloads.Probe) bool {
	return gated(c, kind) && c.ProbeInitialDelay.Seconds()-rounding > c.ProbePeriod.Seconds()
}

// perProbe makes a check's Judge from a function of one probe of one pod.
func perProbe(applies selector, judge func(series) checks.Finding) func(*evidence.Suite) []checks.Finding {
	kindsOf := func(c *evidence.Case) (kinds []workloads.Probe) {
		for _, kind := range c.Spec.Probes() {
			if checks.Witnessed(c) && applies(&c.Spec, kind) {
				kinds = append(kinds, kind)
			}
		}
		return kinds
	}
	return checks.PerCase(func(c *evidence.Case) bool { return kindsOf(c) != nil }, func(c *evidence.Case) checks.Finding {
		var parts []checks.Finding
		for _, pod := range c.Pods {
			for _, kind := range kindsOf(c) {
				found := checks.Inconclusive("%s has no witness log, so its probes are not known: run it again", pod.Name)
				if s, ok := seriesOf(pod, kind); ok {
					found = judge(s)
				}
				parts = append(parts, found.On(pod))
			}
		}
		return checks.Combine("probes", parts)
	})
}

// ofFirstProbe measures the probe that a container gets first: its startup probe, if it has several.
func ofFirstProbe(name workloads.Measure, of func(series) checks.Sample) checks.Measure {
	return checks.PerPod(name, func(pod *evidence.Pod) (checks.Sample, bool) {
		if kinds := pod.Spec().Probes(); kinds != nil {
			if s, ok := seriesOf(pod, kinds[0]); ok {
				return of(s), true
			}
		}
		return checks.Sample{}, false
	})
}
