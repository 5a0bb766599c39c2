package checks

import (
	"fmt"
	"math"
	"strconv"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
	"github.com/startline/startline/workloads"
)

// ThresholdID returns the ID of a threshold's check.
func ThresholdID(threshold workloads.Threshold) string {
	if threshold.Name != "" {
		return threshold.Name
	}
	return fmt.Sprintf("threshold.%s.%s", threshold.Measure, quantileName(threshold.Quantile))
}

func quantileName(q float64) string { return "p" + strconv.FormatFloat(q*100, 'g', 6, 64) }

// Threshold returns the check of a case's threshold on a measure. It passes
// when the quantile's upper confidence bound is within the limit, and fails when
// the lower bound is beyond it. No known defect ever excuses it.
func Threshold(of *evidence.Case, threshold workloads.Threshold, measure Measure) Check {
	return Check{ID: ThresholdID(threshold), Judge: PerCase(
		func(c *evidence.Case) bool { return c == of },
		func(c *evidence.Case) Finding { return judgeThreshold(threshold, measure.Samples(c)) },
	)}
}

func judgeThreshold(threshold workloads.Threshold, samples []Sample) Finding {
	if len(samples) == 0 {
		return Inconclusive("the case has no sample of %s", threshold.Measure)
	}
	limit := threshold.Max.Seconds()
	intervals := make([]Interval, len(samples))
	over, worst := 0, samples[0]
	for i, sample := range samples {
		intervals[i] = sample.Bounds
		if sample.Bounds.Hi > limit {
			over++
		}
		if sample.Bounds.Hi > worst.Bounds.Hi {
			worst = sample
		}
	}
	bounds := stat.QuantileBounds(intervals, threshold.Quantile)
	quantile := quantileName(threshold.Quantile) + " of " + string(threshold.Measure)
	basis := fmt.Sprintf("%.0f%% confidence, %d of %d samples over", stat.Confidence*100, over, len(samples))
	var found Finding
	switch {
	case bounds.Hi <= limit:
		return Pass("%s is at most %s, within the limit of %s (%s)", quantile, Seconds(bounds.Hi), threshold.Max, basis)
	case bounds.Lo > limit:
		found = Fail("%s is at least %s, expected at most %s (%s)", quantile, Seconds(bounds.Lo), threshold.Max, basis)
	case math.IsInf(bounds.Hi, 1) && over == 0:
		return Inconclusive("%d samples cannot bound %s: that takes %d", len(samples), quantile, stat.SamplesNeeded(threshold.Quantile, 0))
	default:
		found = Inconclusive("%s may be on either side of %s (%s or not known to be under): a pass with that many takes %d samples",
			quantile, threshold.Max, basis, stat.SamplesNeeded(threshold.Quantile, over))
	}
	if worst.Pod != nil {
		return found.On(worst.Pod)
	}
	return found
}
