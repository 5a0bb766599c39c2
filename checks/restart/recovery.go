package restart

import (
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// Recovery returns the time from the kubelet's start until the pod is running
// and Ready for good. It is 0 for a pod that stayed so under a working kubelet.
func Recovery(e evidence.Episode) checks.Sample {
	recovered := e.Recovered()
	if recovered.At == e.Up {
		if !tookOver(e).Reached() {
			recovered = evidence.Milestone{}
		} else if e.Pod.Batch.Suite.Blind(e.Down, e.Until) {
			recovered = evidence.Milestone{At: e.Until, Late: true}
		}
	}
	sample := checks.Elapsed(e.Up, recovered, e.Until)
	sample.Pod = e.Pod
	return sample
}

func recoveries(c *evidence.Case) []checks.Sample {
	var samples []checks.Sample
	for _, pod := range c.Pods {
		for _, e := range pod.Episodes() {
			if c.Spec.Restarts() && e.Before.Phase != "Succeeded" {
				samples = append(samples, Recovery(e))
			}
		}
	}
	return samples
}

func allRecovered(c *evidence.Case) checks.Finding {
	found := combineEpisodes(c, func(e evidence.Episode) *checks.Finding {
		waited := checks.Seconds(e.Until.Since(e.Up))
		switch recovered := e.Recovered(); {
		case recovered.Reached() && (recovered.At > e.Up || tookOver(e).Reached()):
			return new(checks.Pass("the pods were running and Ready after the restart"))
		case e.Pod.Batch.Suite.Blind(e.Until, e.Until):
			return new(checks.Inconclusive("the watch was down while %s should have recovered: run it again", e.Pod.Name))
		case recovered.Reached():
			return new(checks.Fail("the kubelet of %s started no new pod in the %s after its restart, expected it to", e.Node, waited))
		default:
			return new(checks.Fail("%s was not running and Ready %s after the kubelet started, expected it to be", e.Pod.Name, waited))
		}
	})
	if found.Verdict == results.Pass && c.Spec.RestartWhen != workloads.WhenReady && !slices.ContainsFunc(c.Pods, caughtMidway) {
		return checks.Inconclusive("no pod was %s when the restart came: make that last longer", c.Spec.RestartWhen)
	}
	return found
}

// caughtMidway reports whether the first restart came at the moment that the case names.
func caughtMidway(pod *evidence.Pod) bool {
	faults := pod.Faults()
	if len(faults) == 0 {
		return false
	}
	down := faults[0].Down
	return slices.ContainsFunc(pod.Containers, func(container evidence.Container) bool {
		if pod.Spec().RestartWhen == workloads.WhenInitializing {
			starts, exits := pod.Witnessed(container.Name, evidence.ProcessStart), pod.Witnessed(container.Name, evidence.ProcessExit)
			return container.Kind == evidence.Init && len(starts) > 0 && starts[0] < down && (len(exits) == 0 || exits[0] > down)
		}
		var pulling bool
		for _, event := range pod.PullEvents {
			if event.Container == container.Name && event.At < down {
				pulling = !event.Done
			}
		}
		return pulling
	})
}

func readmitted(e evidence.Episode) *checks.Finding {
	if e.Before.Ended() {
		return nil
	}
	for _, state := range e.States {
		if state.Ended() {
			return new(checks.Fail("%s ended (%s %s) %s, expected it to be admitted again", e.Pod.Name, state.Phase, state.Reason, after(e, state.At)))
		}
	}
	return unless(e, checks.Pass("the pods were admitted again"))
}
