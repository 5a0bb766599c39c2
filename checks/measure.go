package checks

import (
	"math"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
	"github.com/startline/startline/workloads"
)

// Interval holds a value that is known only to lie between two ends.
type Interval = stat.Interval

// Measure is something that is timed, and how to get it from evidence.
type Measure struct {
	Name workloads.Measure
	// Samples returns nothing for a case that the measure does not apply to.
	Samples func(*evidence.Case) []Sample
}

// Sample is one value of a measure.
type Sample struct {
	// Value is what reports show, and Bounds what a threshold must hold over.
	Value  float64
	Bounds Interval
	// Censored marks a sample with bounds but no value: what it waits for never
	// came, or came while the watch was down.
	Censored bool
	// Pod is nil in a sample of something else, which then names its Batch.
	Pod   *evidence.Pod
	Batch *evidence.Batch
}

// Exact returns a sample that is known exactly.
func Exact(value float64) Sample { return Sample{Value: value, Bounds: stat.Exactly(value)} }

// Elapsed returns the sample of the time from an instant to a milestone, which
// was waited for until a later instant.
func Elapsed(from evidence.Time, to evidence.Milestone, until evidence.Time) Sample {
	switch {
	case !to.Reached():
		return Sample{Censored: true, Bounds: Interval{Lo: until.Since(from), Hi: math.Inf(1)}}
	case to.Late:
		return Sample{Censored: true, Bounds: Interval{Hi: to.At.Since(from)}}
	default:
		return Exact(to.At.Since(from))
	}
}

// PerPod makes a measure of a function that gives a pod's sample, if it has one.
func PerPod(name workloads.Measure, of func(*evidence.Pod) (Sample, bool)) Measure {
	return Measure{Name: name, Samples: func(c *evidence.Case) []Sample {
		var samples []Sample
		for _, pod := range c.Pods {
			if sample, ok := of(pod); ok {
				if samples == nil {
					samples = make([]Sample, 0, len(c.Pods))
				}
				sample.Pod = pod
				samples = append(samples, sample)
			}
		}
		return samples
	}}
}
