package stat

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// Confidence is that of each one-sided bound on a quantile.
const Confidence = 0.95

// QuantileBounds returns exact binomial bounds on the q-quantile of the
// population behind samples. The lower bound is taken from the samples' lower
// ends and the upper from their upper ends; one that so few samples cannot
// give is infinite.
func QuantileBounds(samples []Interval, q float64) Interval {
	n := len(samples)
	lows, highs := make([]float64, n), make([]float64, n)
	for i, sample := range samples {
		lows[i], highs[i] = sample.Lo, sample.Hi
	}
	slices.Sort(lows)
	slices.Sort(highs)
	bounds := Interval{math.Inf(-1), math.Inf(1)}
	if i := upperIndex(n, q); i < n {
		bounds.Hi = highs[i]
	}
	// The lower bound on q is the upper bound on 1-q, counted from the top.
	if i := upperIndex(n, 1-q); i < n {
		bounds.Lo = lows[n-1-i]
	}
	return bounds
}

// upperIndex returns the index of the least of n sorted samples that bounds the
// q-quantile from above, or n if none does.
func upperIndex(n int, q float64) int {
	below := distuv.Binomial{N: float64(n), P: q}
	return sort.Search(n, func(i int) bool { return below.CDF(float64(i)) >= Confidence })
}

// SamplesNeeded returns how many samples show that the q-quantile is within a
// limit when over of them are beyond it.
func SamplesNeeded(q float64, over int) int {
	const most = 1 << 30
	return sort.Search(most, func(n int) bool {
		return n > over && distuv.Binomial{N: float64(n), P: q}.CDF(float64(n-1-over)) >= Confidence
	})
}
