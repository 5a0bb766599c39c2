package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/startline/startline/evidence"
)

// cause is a stretch of a pod's way to Ready, and what would shorten it.
type cause struct {
	seconds float64
	what    string
}

// explainOwnPods says where the time of a user's own pods goes, by the pod that
// took the median time to be Ready.
func explainOwnPods(c *evidence.Case) []string {
	pods := slices.DeleteFunc(slices.Clone(c.Pods), func(pod *evidence.Pod) bool { return !pod.Started.Timed() || !pod.Bound.Timed() })
	if !c.Own || len(pods) == 0 || c.Suite.Run.Cluster.Simulated {
		return nil
	}
	took := func(pod *evidence.Pod) float64 { return max(pod.Ready.At, pod.Started.At).Since(pod.Due) }
	slices.SortFunc(pods, func(a, b *evidence.Pod) int { return cmp.Compare(took(a), took(b)) })
	pod := pods[(len(pods)-1)/2]

	var notes []string
	causes := causesOf(pod)
	slices.SortStableFunc(causes, func(a, b cause) int { return cmp.Compare(b.seconds, a.seconds) })
	for _, cause := range causes {
		if cause.seconds >= took(pod)/10 {
			notes = append(notes, fmt.Sprintf("%.1f s of %.1f s %s", cause.seconds, took(pod), cause.what))
		}
	}
	if !pod.Ready.Reached() && pod.State.Phase != "Succeeded" {
		notes = append(notes, fmt.Sprintf("%s started but was not Ready after %.1f s: %s", pod.Name, pod.Batch.Until().Since(pod.Due), obstacle(&pod.State)))
	}
	return append(notes, "These pods have no witness: startup and ready are exact, but init, pull, sli and the probe waits "+
		"come from status changes and events, and may each be about 1 s off.")
}

func causesOf(pod *evidence.Pod) []cause {
	timeline, _ := TimelineOf(pod)
	causes := []cause{
		{pod.Bound.At.Since(pod.Due), "waiting to be scheduled"},
		{timeline.Pull.Lo, "pulling images: use smaller ones, or put them on the nodes beforehand"},
	}
	// The init stage is all that lies between the first init container's start
	// and the last one's end, the kubelet's gaps included.
	var initStage span
	for _, container := range pod.Containers {
		if container.Kind == evidence.Init {
			run := runOf(pod, container, pod.Bound.At)
			initStage = span{cmp.Or(initStage.from, run.startedBy), run.outer.to}
		}
	}
	causes = append(causes, cause{initStage.to.Since(initStage.from), "in init containers: each also costs the kubelet up to 1 s, so merge or drop them"})
	rest := pod.Started.At.Since(pod.Bound.At) - timeline.Pull.Lo - initStage.to.Since(initStage.from)

	var longest []cause
	for _, container := range pod.Containers {
		waits := probeWaits(pod, container)
		if container.Kind == evidence.Sidecar && len(waits) > 0 && container.Startup != nil {
			// Later containers wait for a sidecar's startup probe.
			causes, rest = append(causes, waits[0]), rest-waits[0].seconds
		} else if total(waits) > total(longest) {
			longest = waits
		}
	}
	return append(append(causes, longest...), cause{rest, "creating the sandbox and starting containers"})
}

func total(causes []cause) (seconds float64) {
	for _, cause := range causes {
		seconds += cause.seconds
	}
	return seconds
}

func probeWaits(pod *evidence.Pod, container evidence.Container) []cause {
	first := func(shows func(evidence.ContainerState) bool) evidence.Time {
		for _, state := range pod.History {
			if shows(state.Container(container.Name)) {
				return state.At
			}
		}
		return 0
	}
	running := first(func(s evidence.ContainerState) bool { return s.Running })
	probed := first(func(s evidence.ContainerState) bool { return s.Probed })
	ready := first(func(s evidence.ContainerState) bool { return s.Ready })
	var waits []cause
	if container.Startup != nil && running != 0 && probed != 0 {
		waits = append(waits, probeWait("startup", container.Name, *container.Startup, probed.Since(running)))
	}
	if container.Readiness != nil && probed != 0 && ready != 0 {
		waits = append(waits, probeWait("readiness", container.Name, *container.Readiness, ready.Since(probed)))
	}
	return waits
}

// probeWait tells a wait for the kubelet's first probe from a wait for the
// program. The first probe comes by the delay plus one period.
func probeWait(kind, container string, probe evidence.ProbeTiming, seconds float64) cause {
	advice := fmt.Sprintf("lower periodSeconds (%d) of container %s", probe.Period, container)
	switch {
	case seconds > float64(probe.Delay+probe.Period)+relistPeriod:
		return cause{seconds, fmt.Sprintf("waiting for the %s probe of container %s to succeed: the program itself is slow to answer", kind, container)}
	case probe.Delay > probe.Period:
		advice = fmt.Sprintf("lower initialDelaySeconds (%d) of container %s", probe.Delay, container)
	}
	return cause{seconds, fmt.Sprintf("waiting for the first %s probe: %s", kind, advice)}
}
