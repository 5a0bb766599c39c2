package checks

import (
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// Pods is the rubric of every suite: each pod is accounted for, and timed.
var Pods = Rubric{
	Checks: []Check{AllStarted},
	Measures: []Measure{
		PerPod(workloads.MeasureStartup, startup),
		PerPod(workloads.MeasureSLI, sli),
		PerPod(workloads.MeasureReady, ready),
		PerPod(workloads.MeasureUngatedStart, ungatedStart),
		PerPod(results.Scheduling, scheduling),
		phase(results.ContainerStart, func(pod *evidence.Pod, t Timeline) (Sample, bool) {
			return Exact(t.LastStart - pod.Bound.At.Since(pod.Due) - t.Excluded.Lo), t.LastStart != 0 && pod.Bound.Timed()
		}),
		phase(workloads.MeasurePull, func(_ *evidence.Pod, t Timeline) (Sample, bool) {
			return Sample{Value: t.Pull.Lo, Bounds: t.Pull}, t.Pull.Hi > 0
		}),
		phase(workloads.MeasureInit, func(_ *evidence.Pod, t Timeline) (Sample, bool) {
			return Sample{Value: t.Init.Lo, Bounds: t.Init}, t.Init.Hi > 0
		}),
		phase(results.Reporting, func(pod *evidence.Pod, t Timeline) (Sample, bool) {
			return Exact(pod.Started.At.Since(pod.Due) - t.LastStart), t.LastStart != 0
		}),
	},
	Notes: explainOwnPods,
}

// meantToRun leaves out a pod that the API server never took.
func meantToRun(pod *evidence.Pod) bool {
	return !pod.Case.Unbound && (pod.CreateError == "" || pod.Seen.Reached())
}

func startup(pod *evidence.Pod) (Sample, bool) {
	return Elapsed(pod.Due, pod.Started, pod.Batch.Until()), meantToRun(pod)
}

func ready(pod *evidence.Pod) (Sample, bool) {
	return Elapsed(pod.Due, pod.Ready, pod.Batch.Until()), meantToRun(pod)
}

func scheduling(pod *evidence.Pod) (Sample, bool) {
	return Exact(pod.Bound.At.Since(pod.Due)), pod.Bound.Timed()
}

func ungatedStart(pod *evidence.Pod) (Sample, bool) {
	if len(pod.Ungated) == 0 || !pod.Ungated[len(pod.Ungated)-1].Timed() {
		return Sample{}, false
	}
	return Elapsed(pod.Ungated[len(pod.Ungated)-1].At, pod.Started, pod.Batch.Until()), meantToRun(pod)
}

// sli subtracts, in its value, only what was seen for certain to be a pull or
// an init run.
func sli(pod *evidence.Pod) (Sample, bool) {
	sample, ok := startup(pod)
	if timeline, timed := TimelineOf(pod); timed {
		sample.Value -= timeline.Excluded.Lo
		sample.Bounds = sample.Bounds.Minus(timeline.Excluded)
	} else if len(pod.Containers) > 1 || pod.Containers[0].Image != "" {
		// Any of the wait may have been a pull or an init run.
		sample.Bounds.Lo = 0
	}
	return sample, ok
}

func phase(name workloads.Measure, of func(*evidence.Pod, Timeline) (Sample, bool)) Measure {
	return PerPod(name, func(pod *evidence.Pod) (Sample, bool) {
		timeline, timed := TimelineOf(pod)
		if !timed {
			return Sample{}, false
		}
		return of(pod, timeline)
	})
}
