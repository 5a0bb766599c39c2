// Package gates judges how Kueue removes scheduling gates, and the histogram in
// which it reports that.
package gates

import (
	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// The defects that these checks predict.
const (
	metricMissing      = "gate-metric-missing"
	metricRounded      = "gate-metric-rounded"
	replacementLate    = "gate-metric-replacement-from-admission"
	failedPatchCounted = "gate-metric-counts-failed-patch"
)

// Admission is the measure from a pod's create request until our watch shows its Workload admitted.
const Admission workloads.Measure = "admission"

// Rubric is the checks and the measures of the gates suite.
var Rubric = checks.Rubric{
	Checks: []checks.Check{NoneStuck, HeldByQuota, MetricCount, MetricValue, MetricAccuracy, MetricReplacement},
	Measures: []checks.Measure{
		checks.PerPod(Admission, admission),
		checks.PerPod(workloads.MeasureGateRemoval, gateRemoval),
		{Name: results.KueueGateRemoval, Samples: reportedMean},
	},
}

// loadOf returns nil for a case that Kueue has no part in.
func loadOf(c *evidence.Case) *evidence.KueueLoad { return c.Suite.Kueue.Loads[c.ID] }

func queued(c *evidence.Case) bool { return loadOf(c) != nil }

func admission(pod *evidence.Pod) (checks.Sample, bool) {
	return checks.Elapsed(pod.Due, pod.Admission().Milestone, pod.Batch.Until()), queued(pod.Case) && pod.Seen.Reached()
}

// gateRemoval is below zero when the watch of pods beats that of Workloads.
func gateRemoval(pod *evidence.Pod) (checks.Sample, bool) {
	load, admitted := loadOf(pod.Case), pod.Admission()
	if load == nil || !admitted.Reached() {
		return checks.Sample{}, false
	}
	removal := pod.Removal(load.LastGate())
	if admitted.Late || !removal.Reached() && len(pod.State.Gates) == 0 {
		// One end was missed, so all that is known is that it fits in the pod's life.
		return checks.Sample{Censored: true, Bounds: checks.Interval{Hi: checks.Elapsed(pod.Due, removal, 0).Bounds.Hi}}, true
	}
	if load.Replaced {
		admitted.At = max(admitted.At, pod.Seen.At)
	}
	return checks.Elapsed(admitted.At, removal, pod.Batch.Until()), true
}

// reportedMean is of the gate that gateRemoval times.
func reportedMean(c *evidence.Case) []checks.Sample {
	if !queued(c) {
		return nil
	}
	var sum, count float64
	for _, batch := range c.Batches() {
		read, _ := readMetric(c, batch)
		for _, series := range read.series {
			if series.gate == loadOf(c).LastGate() {
				sum, count = sum+series.reported.Sum, count+float64(series.reported.Count)
			}
		}
	}
	if count == 0 {
		return nil
	}
	return []checks.Sample{checks.Exact(sum / count)}
}
