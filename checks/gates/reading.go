package gates

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
)

// reading is what Kueue's histogram gained in one batch of a case, beside what
// the watches showed.
type reading struct {
	load   *evidence.KueueLoad
	series []*series
	// removals is the number of all the series' removals.
	removals int
	// failed counts the patches that the case made fail, and conflicts those that
	// met a conflict of their own accord anywhere in the batch. The API server counted both.
	failed, conflicts int
}

// labels tell the histogram's series apart.
type labels struct{ gate, clusterQueue, isGroup string }

func (l labels) String() string {
	return fmt.Sprintf("{name=%q, cluster_queue=%q, is_group=%q}", l.gate, l.clusterQueue, l.isGroup)
}

type series struct {
	labels
	reported evidence.Histogram
	removals []removal
}

// removal is one gate that one pod was seen to lose.
type removal struct {
	// sinceAdmission is from when the watch showed the Workload admitted, and
	// sinceCondition from the time in its condition.
	sinceAdmission, sinceCondition float64
	// sinceArrival is from when the watch first showed the pod.
	sinceArrival float64
	tolerance    checks.Tolerance
}

// perReading makes a check's Judge from a function of one reading.
func perReading(applies func(*evidence.Case) bool, judge func(reading) checks.Finding) func(*evidence.Suite) []checks.Finding {
	return checks.PerCase(applies, func(c *evidence.Case) checks.Finding {
		var batches []checks.Finding
		for _, batch := range c.Batches() {
			if read, unreadable := readMetric(c, batch); unreadable != nil {
				batches = append(batches, *unreadable)
			} else {
				batches = append(batches, judge(read))
			}
		}
		return checks.Combine("batches", batches)
	})
}

// readMetric returns a reading, or the finding of every check that needs one.
func readMetric(c *evidence.Case, batch *evidence.Batch) (reading, *checks.Finding) {
	read := reading{load: loadOf(c)}
	if read.load.NoMetrics != "" {
		return reading{}, new(checks.Skip("%s", read.load.NoMetrics))
	}
	before, after, problem := scrapes(batch, evidence.KueueMetrics)
	if problem != nil {
		return reading{}, problem
	}
	otherQueues := map[string]bool{}
	for _, pod := range batch.Pods {
		switch queued := c.Suite.Kueue.Pods[pod.Name]; {
		case queued == nil:
		case pod.Case != c:
			otherQueues[queued.ClusterQueue] = true
		default:
			read.expect(pod, queued.ClusterQueue)
		}
	}
	reported := after.Find(evidence.GateRemovalSeconds, nil)
	switch {
	case c.Suite.Blind(batch.Opened, batch.Until()):
		return reading{}, new(checks.Inconclusive("a watch was down, so the removals are not all known: run it again"))
	case read.removals == 0 && !slices.ContainsFunc(reported, func(s evidence.Series) bool { return s.Count > 0 }):
		return reading{}, new(checks.Inconclusive("no gate was removed and none was reported: see gate.none-stuck"))
	case len(reported) == 0:
		return reading{}, new(checks.Fail("Kueue serves no %s, expected %d samples", evidence.GateRemovalSeconds, read.removals).ExplainedBy(metricMissing))
	}
	// A sample under a ClusterQueue that is no one's counts against every case.
	for _, s := range reported {
		if has := (labels{s.Labels["name"], s.Labels["cluster_queue"], s.Labels["is_group"]}); !otherQueues[has.clusterQueue] {
			read.find(has).reported = after.Gained(before, evidence.GateRemovalSeconds,
				map[string]string{"name": has.gate, "cluster_queue": has.clusterQueue, "is_group": has.isGroup})
		}
	}
	if before, after, problem := scrapes(batch, evidence.APIServerMetrics); problem == nil {
		read.failed, read.conflicts = after.PodPatches(before, read.load.PatchFailure), after.PodPatches(before, http.StatusConflict)
	} else if read.load.PatchFailure != 0 {
		return reading{}, problem
	}
	return read, nil
}

func scrapes(batch *evidence.Batch, target evidence.Target) (before, after *evidence.Scrape, problem *checks.Finding) {
	before, after = batch.Scrape(target, "", evidence.Before), batch.Scrape(target, "", evidence.Ungated)
	switch {
	case before == nil || after == nil:
		problem = new(checks.Inconclusive("%s was not scraped: run it again", target))
	case before.Error != "" || after.Error != "":
		problem = new(checks.Inconclusive("a scrape of %s failed: %s", target, cmp.Or(before.Error, after.Error)))
	case !after.SameProcess(before):
		problem = new(checks.Inconclusive("%s restarted between two scrapes: run it again", target))
	}
	return before, after, problem
}

// expect adds the removals that Kueue should have timed in a pod.
func (r *reading) expect(pod *evidence.Pod, clusterQueue string) {
	run, admitted := pod.Batch.Suite.Run, pod.Admission()
	// Kueue runs on the kernel of the cluster's nodes.
	var node string
	if len(run.Cluster.Nodes) > 0 {
		node = run.Cluster.Nodes[0]
	}
	for _, gate := range r.load.Gates {
		if removed := pod.Removal(gate); removed.Reached() && admitted.Reached() {
			series := r.find(labels{gate, clusterQueue, strconv.FormatBool(r.load.Grouped)})
			series.removals = append(series.removals, removal{
				sinceAdmission: removed.At.Since(admitted.At),
				sinceCondition: removed.At.Since(admitted.Since) + run.Clocks[node].Offset,
				sinceArrival:   removed.At.Since(pod.Seen.At),
				tolerance:      checks.ToleranceAt(run, node, admitted.At, removed.At),
			})
			r.removals++
		}
	}
}

func (r *reading) find(wanted labels) *series {
	i := slices.IndexFunc(r.series, func(s *series) bool { return s.labels == wanted })
	if i < 0 {
		i, r.series = len(r.series), append(r.series, &series{labels: wanted})
	}
	return r.series[i]
}

// surplusOfFailedPatches returns how many samples a series has too many, if that
// is just what counting the topology gate's failed patches would add, and else 0.
func (r *reading) surplusOfFailedPatches(s *series) int {
	surplus := int(s.reported.Count) - len(s.removals)
	if s.gate != evidence.TopologyGate || r.load.LastGate() != s.gate || surplus < r.failed || surplus > r.failed+r.conflicts {
		return 0
	}
	return surplus
}

// tolerance is the mean of the removals' own, since it is their sum that is judged.
func (r *reading) tolerance() checks.Tolerance {
	var mean checks.Tolerance
	for _, s := range r.series {
		for _, removal := range s.removals {
			mean.Stall += removal.tolerance.Stall / float64(r.removals)
			mean.Queue += removal.tolerance.Queue / float64(r.removals)
			mean.WatchLag += removal.tolerance.WatchLag / float64(r.removals)
			mean.Clock = removal.tolerance.Clock
		}
	}
	return mean
}
