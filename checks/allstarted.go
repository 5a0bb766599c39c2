package checks

import (
	"cmp"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
)

// AllStarted fails for a pod that never starts, which no histogram would show.
var AllStarted = Check{
	ID:      "pods.all-started",
	Summary: "Every pod that was created started.",
	Judge: PerCase(func(c *evidence.Case) bool { return !c.Unbound }, func(c *evidence.Case) Finding {
		var stuck, refused []*evidence.Pod
		for _, pod := range c.Pods {
			switch {
			case pod.Started.Reached():
			case !meantToRun(pod) || c.Suite.Blind(pod.Batch.Until(), pod.Batch.Until()):
				refused = append(refused, pod)
			default:
				stuck = append(stuck, pod)
			}
		}
		switch {
		case len(stuck) > 0:
			return Fail("%d of %d pods never started, expected none: %s %s", len(stuck), len(c.Pods), stuck[0].Name, Outcome(stuck[0])).On(stuck[0])
		case len(refused) > 0:
			return Inconclusive("%d of %d pods were not created or not watched: %s %s", len(refused), len(c.Pods), refused[0].Name, Outcome(refused[0])).On(refused[0])
		default:
			return Pass("all %d pods started", len(c.Pods))
		}
	}),
}

// Outcome says "started", or why a pod has no startup time.
func Outcome(pod *evidence.Pod) string {
	switch {
	case pod.Started.Timed():
		return results.Started
	case pod.Started.Reached():
		return "started while the watch was down"
	case pod.CreateError != "" && !pod.Seen.Reached():
		return "was not created: " + pod.CreateError
	case pod.Case != nil && pod.Case.Unbound:
		return results.Unbound
	case pod.State.Deleted:
		return "was deleted"
	case pod.State.Ended():
		return "failed: " + obstacle(&pod.State)
	case pod.Batch.End == nil:
		return "was cut off"
	default:
		return "timed out: " + obstacle(&pod.State)
	}
}

// obstacle names what held a pod up.
func obstacle(state *evidence.PodState) string {
	if state.Reason != "" {
		return state.Reason
	}
	for _, container := range state.Containers {
		if container.Reason != "" && container.Reason != "Completed" && container.Reason != "PodInitializing" {
			return "container " + container.Name + " is in " + container.Reason
		}
	}
	return cmp.Or(state.Phase, "never seen")
}
