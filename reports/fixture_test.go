package reports

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

type values map[workloads.Measure]float64

// addCase adds pods and the summary of each of their measures.
func addCase(r *results.Result, subject results.Subject, pods int, valuesOf func() values) {
	samples := map[workloads.Measure][]float64{}
	for range pods {
		pod := results.Pod{Subject: &subject, Namespace: "startline", Name: fmt.Sprint("pod-", len(r.Pods)), Node: "node-1", Outcome: "started"}
		all := valuesOf()
		for _, name := range slices.Sorted(maps.Keys(all)) {
			pod.Values = append(pod.Values, results.Value{Name: name, Seconds: all[name]})
			samples[name] = append(samples[name], all[name])
		}
		r.Pods = append(r.Pods, pod)
	}
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		sorted := slices.Sorted(slices.Values(samples[name]))
		r.Measures = append(r.Measures, results.Measure{
			Name: name, Subject: subject, N: pods, Samples: sorted, Rounds: samples[name][:min(pods, 6)],
			Mean: sorted[pods/2], P50: sorted[pods/2], P90: sorted[pods*9/10], P99: sorted[pods*99/100], Max: sorted[pods-1],
		})
	}
}

// sampleRun is made up to have every verdict and data for every chart.
func sampleRun(plainPods int) *results.Result {
	random := rand.New(rand.NewPCG(1, 2))
	started := func(init float64) func() values {
		return func() values {
			scheduling, start, reporting := 0.01*random.Float64(), 0.1+0.03*random.ExpFloat64(), 0.03*random.Float64()
			sli, rounding := scheduling+start+reporting, random.Float64()
			all := values{
				results.Scheduling: scheduling, results.ContainerStart: start, results.Reporting: reporting,
				workloads.MeasureSLI: sli, workloads.MeasureStartup: sli + init,
				results.ExpectedSLI: sli + rounding, results.KubeletSLI: sli + rounding + init,
			}
			if init > 0 {
				all[workloads.MeasureInit] = init
			}
			return all
		}
	}
	r := &results.Result{
		Started: time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC), Seconds: 71,
		Environment: results.Environment{
			Provider: "local", Kubelet: "v1.37.2", Nodes: 1, Seed: 7, Command: "startline run --seed 7",
			Components: map[string]cluster.Component{"kubelet": {Version: "v1.37.2", SHA256: strings.Repeat("c0ffee00", 8)}},
			Machine:    results.Machine{OS: "linux", Arch: "amd64", Cores: 2},
		},
		Suites: []results.Suite{{Name: "slo"}, {Name: "readiness", Skipped: "no controller was given"}},
	}
	plain := results.Subject{Suite: "slo"}
	threeInits := results.Subject{Suite: "sli", Case: workloads.Params{"initContainers": "3"}}
	fiveInits := results.Subject{Suite: "sli", Case: workloads.Params{"initContainers": "5"}}
	probed := results.Subject{Suite: "probes", Case: workloads.Params{"probe": "startup", "probePeriod": "5s"}}

	addCase(r, plain, plainPods, started(0))
	for i, m := range r.Measures {
		if m.Name == workloads.MeasureSLI {
			r.Measures[i].Limits = []results.Limit{{Quantile: 0.95, Max: 5}}
		}
	}
	addCase(r, threeInits, 3, started(6))
	addCase(r, fiveInits, 3, started(10))
	firstProbe := 3.5
	addCase(r, probed, 5, func() values {
		firstProbe += 1.5
		return values{workloads.MeasureFirstProbe: firstProbe, results.ProbeEarliest: 4, results.ProbeLatest: 10}
	})
	for _, priority := range []int{-10, 1000} {
		addCase(r, results.Subject{Suite: "priority", Case: workloads.Params{"priority": workloads.Int(priority)}}, 5,
			func() values { return values{results.StartRank: random.Float64()} })
	}
	addCase(r, results.Subject{Suite: "gates"}, 1, func() values {
		return values{workloads.MeasureGateRemoval: 0.01, results.KueueGateRemoval: 0.52}
	})

	defect := []results.Defect{{ID: "several-inits", Summary: "init time is kept in", Link: "https://example.com/1"}}
	r.Checks = []results.Check{
		{ID: "slo.startup", Subject: plain, Verdict: results.Pass, Message: "p95 is within 5 s", Fixed: []results.Defect{{ID: "mended"}}},
		{ID: "sli.init-excluded", Subject: threeInits, Verdict: results.Known, Message: "6 s too much", Defects: defect},
		{ID: "sli.init-excluded", Subject: fiveInits, Verdict: results.Known, Message: "10 s too much", Defects: defect},
		{ID: "slo.budget", Subject: plain, Verdict: results.Inconclusive, Message: "too few pods"},
		{ID: "probes.window", Subject: probed, Verdict: results.Fail, Message: "came at 11 s, expected by 10 s", Evidence: "evidence.jsonl: pod pod-9"},
	}
	return r
}

// written writes the reports, and returns a reader of the one file that a pattern matches.
func written(t *testing.T, r *results.Result) (read func(pattern string) string) {
	dir := t.TempDir()
	require.NoError(t, Write(dir, r))
	return func(pattern string) string {
		paths, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		require.Len(t, paths, 1)
		content, err := os.ReadFile(paths[0])
		require.NoError(t, err)
		return string(content)
	}
}
