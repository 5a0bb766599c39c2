package judge

import (
	"slices"

	"github.com/montanaflynn/stats"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
)

// measureCase adds a case's measures, pods and notes to the result.
func measureCase(result *results.Result, c *evidence.Case, rubrics []checks.Rubric) {
	about := subject(c)
	byPod := make(map[*evidence.Pod]*results.Pod, len(c.Pods))
	first := len(result.Pods)
	result.Pods = slices.Grow(result.Pods, len(c.Pods))
	for i, pod := range c.Pods {
		result.Pods = append(result.Pods, results.Pod{
			Subject: &about, Namespace: c.Suite.Namespace, Name: pod.Name, Node: pod.Node,
			Outcome: checks.Outcome(pod), Created: pod.Due.Since(c.Suite.Run.First),
		})
		byPod[pod] = &result.Pods[first+i]
	}
	for _, rubric := range rubrics {
		for _, measure := range rubric.Measures {
			samples := slices.DeleteFunc(measure.Samples(c), func(sample checks.Sample) bool { return sample.Censored })
			if len(samples) == 0 {
				continue
			}
			summary := summarize(samples)
			summary.Name, summary.Subject = measure.Name, about
			for _, threshold := range c.Thresholds {
				if threshold.Measure == measure.Name {
					summary.Limits = append(summary.Limits, results.Limit{Quantile: threshold.Quantile, Max: threshold.Max.Seconds()})
				}
			}
			result.Measures = append(result.Measures, summary)
			// A pod with several samples, one a restart, shows their median.
			for pod, values := range grouped(samples, func(s checks.Sample) *evidence.Pod { return s.Pod }) {
				if row := byPod[pod]; row != nil {
					row.Values = append(row.Values, results.Value{Name: measure.Name, Seconds: median(values)})
				}
			}
		}
		if rubric.Notes != nil {
			for _, text := range rubric.Notes(c) {
				result.Notes = append(result.Notes, results.Note{Subject: about, Text: text})
			}
		}
	}
}

// grouped yields the values of each run of samples that have one key.
func grouped[K comparable](samples []checks.Sample, key func(checks.Sample) K) func(func(K, []float64) bool) {
	return func(yield func(K, []float64) bool) {
		var values []float64
		for i, sample := range samples {
			values = append(values, sample.Value)
			if next := i + 1; next == len(samples) || key(samples[next]) != key(sample) {
				if !yield(key(sample), values) {
					return
				}
				values = values[:0]
			}
		}
	}
}

func batchOf(sample checks.Sample) *evidence.Batch {
	if sample.Pod != nil {
		return sample.Pod.Batch
	}
	return sample.Batch
}

// The errors of the stats package are for empty input, which never gets here.

func median(values []float64) float64 {
	if len(values) == 1 {
		return values[0]
	}
	middle, _ := stats.Median(values)
	return middle
}

// level sums up a round: its mean without the highest and the lowest tenth.
// Between two interleaved rounds, that differs half as much by chance as the median.
func level(round []float64) float64 {
	cut := len(round) / 10
	mean, _ := stats.Mean(slices.Sorted(slices.Values(round))[cut : len(round)-cut])
	return mean
}

func summarize(samples []checks.Sample) results.Measure {
	values := make([]float64, len(samples))
	for i, sample := range samples {
		values[i] = sample.Value
	}
	slices.Sort(values)
	rank := func(percent float64) float64 {
		value, _ := stats.PercentileNearestRank(values, percent)
		return value
	}
	mean, _ := stats.Mean(values)
	summary := results.Measure{
		N: len(values), Min: values[0], Mean: mean, Max: values[len(values)-1],
		P50: rank(50), P90: rank(90), P95: rank(95), P99: rank(99), Samples: values,
	}
	for _, round := range grouped(samples, batchOf) {
		summary.Rounds = append(summary.Rounds, level(round))
	}
	return summary
}
