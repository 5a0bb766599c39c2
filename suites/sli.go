package suites

import (
	"time"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/checks/sli"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/workloads"
)

var sliSuite = Suite{
	Name:      "sli",
	Summary:   "The kubelet's startup histograms agree with what we measured.",
	scenarios: sliScenarios,
	attention: drive.Attention{Histograms: true},
	rubrics:   []checks.Rubric{sli.Rubric},
	primary:   workloads.MeasureSLI,
}

// secs returns the values of a dimension that is a time.
func secs(seconds ...float64) []workloads.Duration {
	durations := make([]workloads.Duration, len(seconds))
	for i, s := range seconds {
		durations[i] = workloads.Duration(s * float64(time.Second))
	}
	return durations
}

func mebibytes(sizes ...workloads.Bytes) []workloads.Bytes {
	for i := range sizes {
		sizes[i] *= workloads.MiB
	}
	return sizes
}

func sliScenarios(s Settings) []workloads.Scenario {
	// A low rate keeps the node, and so both watches, prompt. The slowest pods come first.
	mixed := workloads.Scenario{
		Name: "sli", Pods: pick(s.Profile, 2, 3), Rate: workloads.DefaultRate() / 2, Order: pick(s.Profile, workloads.Sequential, workloads.Interleaved),
		Matrix: workloads.Matrix{InitContainers: pick(s.Profile, []int{3, 1, 0}, []int{5, 3, 2, 1, 0}), InitRuntime: pick(s.Profile, secs(1), secs(2))},
		Include: []workloads.Matrix{
			{ImageSize: pick(s.Profile, mebibytes(20), mebibytes(1))},
			{SchedulingGate: secs(2)},
			{Volume: pick(s.Profile, []workloads.Volume{workloads.HostPath}, []workloads.Volume{
				workloads.HostPath, workloads.EmptyDir, workloads.ConfigMap, workloads.Secret, workloads.DownwardAPI, workloads.Projected,
			})},
		},
	}
	if s.Profile == Quick {
		return []workloads.Scenario{mixed}
	}
	mixed.Include = append(mixed.Include,
		workloads.Matrix{Unschedulable: secs(2)},
		workloads.Matrix{Containers: []int{3}},
		workloads.Matrix{Sidecars: []int{1}, InitContainers: []int{0, 1}, InitRuntime: secs(2)},
	)
	// One pod at a time does not queue, which keeps the bounds of its pull tight.
	alone := func(name string, matrix workloads.Matrix, more ...workloads.Matrix) workloads.Scenario {
		return workloads.Scenario{Name: name, Pods: 1, Resident: 1, Matrix: matrix, Include: more}
	}
	return []workloads.Scenario{
		mixed,
		alone("sizes", workloads.Matrix{ImageSize: mebibytes(10, 100, 500)},
			workloads.Matrix{ImageSize: mebibytes(20), InitImageSize: mebibytes(20), InitContainers: []int{1}, InitRuntime: secs(2)}),
		{Name: "cached", Pods: 3, Matrix: workloads.Matrix{ImageSize: mebibytes(1, 100), ImageCache: []workloads.ImageCache{workloads.Cached}}},
		{Name: "failed-pull", Pods: 1, Rate: 0.4, Matrix: workloads.Matrix{ImageSize: mebibytes(5), PullFailures: []int{1}}, Include: []workloads.Matrix{
			{ImageSize: mebibytes(5), InitImageSize: mebibytes(5), InitContainers: []int{1}, InitRuntime: secs(3), PullFailures: []int{1}},
		}},
		{Name: "failed-then-cached", Pods: 2, Rate: 1, Matrix: workloads.Matrix{
			ImageSize: mebibytes(5), PullFailures: []int{1}, ImageCache: []workloads.ImageCache{workloads.Shared},
		}},
		// The first container has ended before the last has started.
		{Name: "short-lived", Pods: 3, Rate: 1, Matrix: workloads.Matrix{Containers: []int{3}, Runtime: secs(0.001)}},
		{Name: "together", Pods: 3, Matrix: workloads.Matrix{
			ImageSize: mebibytes(20), ImagePulls: []workloads.ImagePulls{workloads.Serial, workloads.Parallel},
		}},
	}
}
