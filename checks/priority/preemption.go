package priority

import (
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
)

// preempted are the reasons of a preempted pod. If its containers exit with 0,
// its status loses the first and keeps only its DisruptionTarget condition's.
var preempted = []string{"Preempting", "TerminationByKubelet"}

func preempts(c *evidence.Case) bool { return c.Preemption }

func preemption(c *evidence.Case) checks.Finding {
	if len(c.Pods) == 0 {
		return checks.Inconclusive("the critical pod was not created: run it again")
	}
	critical := c.Pods[0]
	pods := critical.Batch.Pods
	i := slices.IndexFunc(pods, func(pod *evidence.Pod) bool { return pod.Role == evidence.Victim })
	if i < 0 || !pods[i].Started.Reached() || pods[i].Started.At > critical.Sent {
		return checks.Inconclusive("the pod that should fill the node did not start: run it again")
	}
	victim := pods[i]
	switch ended := victim.State.Ended(); {
	case !critical.Seen.Reached():
		return checks.Inconclusive("the critical pod %s", checks.Outcome(critical)).On(critical)
	case ended && !slices.Contains(preempted, victim.State.Reason):
		return checks.Fail("the victim ended as %q, expected it to be preempted", victim.State.Reason).On(victim)
	case ended && critical.Started.Reached():
		return checks.Pass("the victim was preempted (%s), and the critical pod started", victim.State.Reason)
	case c.Suite.Blind(critical.Batch.Until(), critical.Batch.Until()):
		return checks.Inconclusive("the watch was down after the restart: run it again")
	case !critical.Started.Reached():
		return checks.Fail("the critical pod %s, expected it to take the victim's place", checks.Outcome(critical)).On(critical)
	default:
		return checks.Fail("the victim still runs beside the critical pod, expected it to be preempted").On(victim)
	}
}
