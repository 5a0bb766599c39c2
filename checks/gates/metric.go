package gates

import (
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
)

// MetricCount compares each series' count with the removals that our watch showed.
var MetricCount = checks.Check{
	ID:      "gate.metric-count",
	Summary: "Kueue's histogram has one sample for each gate of each pod, under the right labels, even when patches fail.",
	Judge: perReading(queued, func(r reading) checks.Finding {
		var despite string
		if status := r.load.PatchFailure; status != 0 {
			despite = fmt.Sprintf(", while %d patches failed with %d %s", r.failed, status, http.StatusText(status))
		}
		var wrong []checks.Finding
		for _, s := range r.series {
			if int(s.reported.Count) != len(s.removals) {
				found := checks.Fail("%s gained %d samples, expected %d%s", s.labels, s.reported.Count, len(s.removals), despite)
				if r.surplusOfFailedPatches(s) > 0 {
					found = found.ExplainedBy(failedPatchCounted)
				}
				wrong = append(wrong, found.See("the scrapes of kueue"))
			}
		}
		if len(wrong) > 0 {
			return checks.Combine("wrong series", wrong)
		}
		if r.load.PatchFailure != 0 && r.failed == 0 {
			return checks.Inconclusive("no patch failed, though the case is there for that: run it again")
		}
		found := checks.Pass("%d samples for as many removals, each under its labels%s", r.removals, despite).Exposing(metricMissing)
		if r.failed > 0 && r.load.LastGate() == evidence.TopologyGate {
			return found.Exposing(failedPatchCounted)
		}
		return found
	}),
}

// MetricValue holds Kueue to its own definition. It also accepts the true
// latency, so that the fix for [MetricAccuracy] does not fail it. A flood is
// left out: it holds our own watches back by as much as the error to be caught.
var MetricValue = checks.Check{
	ID:      "gate.metric-value",
	Summary: "The histogram's sum and buckets agree with our times, taken from the same condition time.",
	Judge: perReading(func(c *evidence.Case) bool { return queued(c) && !loadOf(c).Flood && !loadOf(c).Replaced }, func(r reading) checks.Finding {
		tolerance := r.tolerance()
		if !tolerance.PastCap() {
			return r.judgeValue(checks.Tolerance.Seconds)
		}
		// A case has one sum, so there are no quieter parts to go by.
		found := r.judgeValue(func(checks.Tolerance) float64 { return tolerance.Spare() })
		if tolerance.Spare() <= 0 || found.Unexplained() {
			return tolerance.TooNoisy()
		}
		return found
	}),
}

func (r *reading) judgeValue(margin func(checks.Tolerance) float64) checks.Finding {
	var wrong []checks.Finding
	for _, s := range r.series {
		if s.agrees(margin) {
			continue
		}
		expected := s.expected(sinceCondition, margin)
		found := checks.Fail("%s gained %s", s.labels, checks.Mismatch(s.reported, expected)).See("the scrapes of kueue")
		if surplus := r.surplusOfFailedPatches(s); surplus > 0 && checks.Mismatch(s.reported, withEarlier(expected, surplus)) == "" {
			found = found.ExplainedBy(failedPatchCounted)
		} else if s.agrees(checks.Tolerance.Reach) {
			found = checks.Doubted(found)
		}
		wrong = append(wrong, found)
	}
	if len(wrong) > 0 {
		return checks.Combine("wrong series", wrong)
	}
	return checks.Pass("the sum and the buckets of %d samples agree with ours: a mean of %s, and %s ±%s from the conditions' times",
		r.removals, checks.Seconds(r.reportedMean()), checks.Seconds(r.mean(sinceCondition)), checks.Seconds(margin(r.tolerance())))
}

// MetricAccuracy needs admissions all through the second: those of a burst may
// all fall just after its turn, where rounding costs nothing.
var MetricAccuracy = checks.Check{
	ID:      "gate.metric-accuracy",
	Summary: "The histogram's mean is near the real latency.",
	Judge: perReading(func(c *evidence.Case) bool { return queued(c) && loadOf(c).Spread }, func(r reading) checks.Finding {
		if r.removals == 0 {
			return checks.Inconclusive("no gate was removed: see gate.none-stuck")
		}
		if r.tolerance().PastCap() {
			return r.tolerance().TooNoisy()
		}
		reported, measured, rounded := r.reportedMean(), r.mean(sinceAdmission), r.mean(sinceCondition)
		tolerance := r.tolerance().Seconds()
		figures := fmt.Sprintf("Kueue reported a mean of %s, and we measured %s ±%s over %d removals",
			checks.Seconds(reported), checks.Seconds(measured), checks.Seconds(tolerance), r.removals)
		switch near := func(x float64) bool { return math.Abs(reported-x) <= tolerance }; {
		case !near(measured) && near(rounded):
			return checks.Fail("%s: counting from the condition's time, which is cut to whole seconds, adds %s", figures, checks.Seconds(rounded-measured)).ExplainedBy(metricRounded)
		case min(math.Abs(reported-measured), math.Abs(reported-rounded)) > r.tolerance().Reach():
			return checks.Fail("%s", figures)
		case !near(measured):
			return checks.Doubted(checks.Fail("%s", figures))
		case rounded-measured < 2*tolerance:
			return checks.Inconclusive("%s, but the admissions came too soon after the turn of a second to show rounding: run it again", figures)
		default:
			return checks.Pass("%s", figures).Exposing(metricRounded)
		}
	}),
}

// MetricReplacement allows each sample the second that a rounded start can add.
var MetricReplacement = checks.Check{
	ID:      "gate.metric-replacement",
	Summary: "A pod that replaces another in an admitted group is not charged for the time before it existed.",
	Judge: perReading(func(c *evidence.Case) bool { return queued(c) && loadOf(c).Replaced }, func(r reading) checks.Finding {
		if r.removals < r.load.Pods {
			return checks.Inconclusive("only %d of %d gates were removed: see gate.none-stuck", r.removals, r.load.Pods)
		}
		s := r.series[0]
		var expected []checks.Interval
		for _, removal := range s.removals {
			waited := min(removal.sinceAdmission, removal.sinceArrival)
			expected = append(expected, checks.Interval{Lo: waited, Hi: waited + 1}.Widen(removal.tolerance.Reach()))
		}
		mismatch := checks.Mismatch(s.reported, expected)
		if mismatch == "" {
			if s.agrees(checks.Tolerance.Reach) {
				return checks.Inconclusive("the replacement came too soon after the admission to tell the two apart: use a quieter machine")
			}
			return checks.Pass("the %d samples have %s in all, expected %s", r.removals, checks.Seconds(s.reported.Sum), stat.Sum(expected)).Exposing(replacementLate)
		}
		found := checks.Fail("%s gained %s", s.labels, mismatch).See("the scrapes of kueue")
		if last := s.removals[len(s.removals)-1]; s.agrees(checks.Tolerance.Reach) {
			found.Message += fmt.Sprintf(": a replacement that waited %s was timed from its group's admission, as %s",
				checks.Seconds(last.sinceArrival), checks.Seconds(last.sinceCondition))
			return found.ExplainedBy(replacementLate)
		}
		return found
	}),
}

func sinceAdmission(r removal) float64 { return r.sinceAdmission }
func sinceCondition(r removal) float64 { return r.sinceCondition }

// agrees reports whether the series is right, within a margin, from either start.
func (s *series) agrees(margin func(checks.Tolerance) float64) bool {
	return checks.Mismatch(s.reported, s.expected(sinceCondition, margin)) == "" || checks.Mismatch(s.reported, s.expected(sinceAdmission, margin)) == ""
}

func (s *series) expected(value func(removal) float64, margin func(checks.Tolerance) float64) []checks.Interval {
	var samples []checks.Interval
	for _, removal := range s.removals {
		samples = append(samples, stat.Exactly(value(removal)).Widen(margin(removal.tolerance)))
	}
	return samples
}

// withEarlier adds the samples of attempts that came before the last removal.
func withEarlier(removals []checks.Interval, attempts int) []checks.Interval {
	attempt := checks.Interval{Hi: math.Inf(1)}
	if len(removals) > 0 {
		attempt.Hi = 0
	}
	for _, removal := range removals {
		attempt.Hi = max(attempt.Hi, removal.Hi)
	}
	return append(slices.Repeat([]checks.Interval{attempt}, attempts), removals...)
}

func (r *reading) mean(value func(removal) float64) (mean float64) {
	for _, s := range r.series {
		for _, removal := range s.removals {
			mean += value(removal) / float64(r.removals)
		}
	}
	return mean
}

func (r *reading) reportedMean() float64 {
	var sum, count float64
	for _, s := range r.series {
		sum, count = sum+s.reported.Sum, count+float64(s.reported.Count)
	}
	return sum / max(count, 1)
}
