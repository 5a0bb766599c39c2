package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Interval is an estimate with its confidence bounds, in seconds.
type Interval struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// trimmed is a mean without the highest and the lowest fifth of the values, so
// that a few disturbed rounds neither move it nor widen its interval.
type trimmed struct {
	mean float64
	// variance is that of the mean, by Yuen (1974).
	variance float64
	freedom  float64
}

func trim(values []float64) trimmed {
	sorted := slices.Sorted(slices.Values(values))
	n, cut := len(sorted), len(sorted)/5
	kept := float64(n - 2*cut)
	mean := stat.Mean(sorted[cut:n-cut], nil)
	for i := range cut {
		sorted[i], sorted[n-1-i] = sorted[cut], sorted[n-1-cut]
	}
	return trimmed{mean, stat.Variance(sorted, nil) * float64(n-1) / (kept * (kept - 1)), kept - 1}
}

func (t trimmed) interval(alpha float64) Interval {
	margin := distuv.StudentsT{Sigma: 1, Nu: t.freedom}.Quantile(1-alpha/2) * math.Sqrt(t.variance)
	return Interval{t.mean, t.mean - margin, t.mean + margin}
}

// pairedDifference estimates head less base pair by pair, which cancels drift.
func pairedDifference(base, head []float64, alpha float64) Interval {
	differences := make([]float64, len(base))
	for i := range base {
		differences[i] = head[i] - base[i]
	}
	return trim(differences).interval(alpha)
}

// unpairedDifference estimates head less base without assuming equal spreads.
func unpairedDifference(base, head []float64, alpha float64) Interval {
	b, h := trim(base), trim(head)
	// The smaller sample's freedom is safe at any size; Welch's formula is not at three rounds.
	return trimmed{h.mean - b.mean, h.variance + b.variance, min(b.freedom, h.freedom)}.interval(alpha)
}
