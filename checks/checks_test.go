package checks_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// onPods edits the watch events of the recording's first few pods.
func onPods(count int, edit func(*evidence.Record)) fixture.Edit {
	return func(record *evidence.Record) {
		if record.Pod != nil {
			if n, _ := strconv.Atoi(strings.TrimPrefix(record.Pod.Name, "slo-")); n <= count {
				edit(record)
			}
		}
	}
}

func neverStarts(record *evidence.Record) { record.Pod.Started, record.Pod.Ready = false, false }

func startsLate(by time.Duration) func(*evidence.Record) {
	return func(record *evidence.Record) {
		if record.Pod.Started {
			record.At += evidence.Time(by)
		}
	}
}

func TestTheSLO(t *testing.T) {
	const pass, fail, unclear = results.Pass, results.Fail, results.Inconclusive
	for name, test := range map[string]struct {
		recording                   string
		edit                        fixture.Edit
		allStarted, startup, budget results.Verdict
	}{
		"a healthy node":              {"slo-v1.37.2", onPods(0, nil), pass, pass, pass},
		"an overloaded node":          {"slo-overloaded", func(*evidence.Record) {}, pass, fail, fail},
		"ten times slower":            {"slo-v1.37.2", onPods(60, startsLate(2*time.Second)), pass, pass, fail},
		"one slow pod":                {"slo-v1.37.2", onPods(1, startsLate(6*time.Second)), pass, unclear, pass},
		"ten slow pods":               {"slo-v1.37.2", onPods(10, startsLate(6*time.Second)), pass, fail, pass},
		"one pod never starts":        {"slo-v1.37.2", onPods(1, neverStarts), fail, unclear, pass},
		"lost pods are not left out":  {"slo-v1.37.2", onPods(30, neverStarts), fail, fail, unclear},
		"late in a gap is not a fail": {"slo-v1.37.2", onPods(10, func(r *evidence.Record) { startsLate(6 * time.Second)(r); r.Pod.Late = true }), pass, unclear, pass},
		"too few samples": {"slo-v1.37.2", func(r *evidence.Record) {
			if r.Case != nil {
				r.Case.Thresholds[0].Quantile = 0.99
			}
		}, pass, unclear, pass},
		"cut off": {"slo-v1.37.2", func(r *evidence.Record) {
			if r.BatchEnd != nil {
				*r = evidence.Record{}
			}
		}, unclear, unclear, unclear},
	} {
		t.Run(name, func(t *testing.T) {
			result := fixture.Judge(fixture.Load(t, test.recording, test.edit))
			for id, want := range map[string]results.Verdict{"pods.all-started": test.allStarted, "slo.startup": test.startup, "slo.budget": test.budget} {
				check := fixture.Check(t, result, id, "")
				assert.Equal(t, want, check.Verdict, "%s: %s", id, check.Message)
			}
		})
	}
}

func TestPhasesAddUpToStartup(t *testing.T) {
	result := fixture.Judge(fixture.Load(t, "sli-v1.37.2"))
	require.NotEmpty(t, result.Pods)
	for _, pod := range result.Pods {
		var sum float64
		for _, phase := range results.Phases {
			seconds, _ := pod.Value(phase)
			sum += seconds
		}
		startup, _ := pod.Value(workloads.MeasureStartup)
		assert.InDelta(t, startup, sum, 1e-6, pod.Name)
	}
}

func TestAPullIsBoundedByItsTransferAndItsGap(t *testing.T) {
	var seen int
	for _, c := range fixture.Load(t, "sli-v1.37.2").Suite("sli").Cases {
		if c.Scenario == "sizes" && c.Spec.InitContainers == 0 {
			timeline, _ := checks.TimelineOf(c.Pods[0])
			throttled := float64(c.Spec.ImageSize) / float64(c.Spec.PullBandwidth)
			assert.InEpsilon(t, throttled, timeline.Pull.Lo, 0.1, c.Spec.Params)
			assert.Greater(t, timeline.Pull.Hi, timeline.Pull.Lo)
			seen++
		}
	}
	assert.Equal(t, 3, seen)
}

func TestCombine(t *testing.T) {
	pass, unclear, failed := checks.Pass("ok"), checks.Inconclusive("noisy"), checks.Fail("wrong")
	combine := func(parts ...checks.Finding) checks.Finding { return checks.Combine("pods", parts) }

	assert.Equal(t, results.Inconclusive, combine().Verdict)
	assert.Equal(t, "ok (1 of 2 pods; of another, noisy)", combine(pass, unclear).Message)
	assert.Equal(t, results.Inconclusive, combine(pass, unclear, unclear).Verdict)
	assert.True(t, combine(pass, failed.ExplainedBy("a"), failed).Unexplained())
	assert.Equal(t, [][]string{{"a", "b"}}, combine(failed.ExplainedBy("b"), pass, failed.ExplainedBy("a")).Explanations)
}

func TestMismatch(t *testing.T) {
	samples := []checks.Interval{{Lo: 0.4, Hi: 0.6}, {Lo: 1.9, Hi: 2.1}}
	histogram := func(count int64, sum float64, buckets ...int64) evidence.Histogram {
		return evidence.Histogram{Count: count, Sum: sum, Bounds: []float64{1, 2}, Buckets: buckets}
	}
	assert.Empty(t, checks.Mismatch(histogram(2, 2.5, 1, 1), samples))
	assert.Empty(t, checks.Mismatch(histogram(2, 2.5, 1, 2), samples))
	assert.Equal(t, "3 samples, expected 2", checks.Mismatch(histogram(3, 2.5, 1, 2), samples))
	assert.Equal(t, "a sum of 2.80 s over 2 samples, expected 2.50 s ±0.20", checks.Mismatch(histogram(2, 2.8, 1, 2), samples))
	assert.Equal(t, "0 samples of at most 1 s, expected 1 to 1", checks.Mismatch(histogram(2, 2.5, 0, 2), samples))
}
