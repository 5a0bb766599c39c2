package checks

import (
	"fmt"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
)

// Mismatch says how a histogram differs from one of samples that lie in the
// given intervals: in count, in sum or in a bucket. It is empty if it does not.
func Mismatch(histogram evidence.Histogram, samples []Interval) string {
	if histogram.Count != int64(len(samples)) {
		return fmt.Sprintf("%d samples, expected %d", histogram.Count, len(samples))
	}
	sum := stat.Sum(samples)
	// The sum is a difference of two scraped floats.
	if rounding := 1e-4 + 1e-12*max(histogram.Sum, -histogram.Sum); !sum.Widen(rounding).Contains(histogram.Sum) {
		if len(samples) == 1 {
			return fmt.Sprintf("%.2f s, expected %s", histogram.Sum, sum)
		}
		return fmt.Sprintf("a sum of %.2f s over %d samples, expected %s", histogram.Sum, len(samples), sum)
	}
	for i := range min(len(histogram.Bounds), len(histogram.Buckets)) {
		var least, most int64
		for _, sample := range samples {
			if sample.Hi <= histogram.Bounds[i] {
				least++
			}
			if sample.Lo <= histogram.Bounds[i] {
				most++
			}
		}
		if count := histogram.Buckets[i]; count < least || count > most {
			return fmt.Sprintf("%d samples of at most %g s, expected %d to %d", count, histogram.Bounds[i], least, most)
		}
	}
	return ""
}
