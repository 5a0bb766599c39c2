package trend

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// The costs are in variances of the night-to-night noise. Two runs can save at
// most 24, so a new level needs three, and a passing bump five.
const (
	outlierCost = 12
	stepCost    = 26

	// leastNoise keeps a very steady series from making a level of each wobble.
	leastNoise = 0.015
)

// stretch is a range of a series that holds one level.
type stretch struct {
	start, end int
	level      float64
}

// stretches splits a series where its level changes. It minimises the squared
// error, capped for each value so that outliers cannot pull, plus a cost for each
// step (after Fearnhead and Rigaill, 2019). Noise is relative, so it works on logarithms.
func stretches(values []float64) []stretch {
	logs := make([]float64, len(values))
	for i, value := range values {
		logs[i] = math.Log(max(value, 0) + 0.001)
	}
	noise := noiseOf(logs)
	levels := slices.Sorted(slices.Values(logs))
	levels = slices.CompactFunc(levels, func(a, b float64) bool { return math.Floor(3*a/noise) == math.Floor(3*b/noise) })

	// costs[l] is the least cost of the values so far that ends at level l, and
	// starts[l] is where that last stretch starts.
	costs, starts := make([]float64, len(levels)), make([]int, len(levels))
	bestStarts, best := make([]int, len(logs)), 0.0
	for i, value := range logs {
		switched := best + stepCost
		best = math.Inf(1)
		for l, level := range levels {
			if switched < costs[l] {
				costs[l], starts[l] = switched, i
			}
			deviation := (value - level) / noise
			costs[l] += min(deviation*deviation, outlierCost)
			if costs[l] < best {
				best, bestStarts[i] = costs[l], starts[l]
			}
		}
	}

	var found []stretch
	for end := len(values); end > 0; end = bestStarts[end-1] {
		start := bestStarts[end-1]
		found = append(found, stretch{start, end, quantile(0.5, values[start:end])})
	}
	slices.Reverse(found)
	return found
}

// noiseOf estimates the standard deviation from differences between neighbours,
// which a step hardly changes. A short series may look calm by chance, so its estimate is raised.
func noiseOf(values []float64) float64 {
	if len(values) < 2 {
		return leastNoise
	}
	differences := make([]float64, len(values)-1)
	for i := range differences {
		differences[i] = math.Abs(values[i+1] - values[i])
	}
	// With normal noise, 70% of the differences are within 1.466 deviations.
	deviation := quantile(0.7, differences) / 1.466
	return max(deviation*(1+6/float64(len(values))), leastNoise)
}

func quantile(q float64, values []float64) float64 {
	return stat.Quantile(q, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}
