package readiness

import (
	"fmt"
	"maps"
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
)

func taintRemoval(c *evidence.Case) []checks.Sample {
	var samples []checks.Sample
	for _, release := range c.Fleet().Releases {
		until := release.Batch.Until()
		sample := checks.Elapsed(release.Sent, release.Removed, until)
		if !release.Removed.Reached() && c.Suite.Blind(until, until) {
			sample.Bounds.Lo = 0
		}
		sample.Batch = release.Batch
		samples = append(samples, sample)
	}
	return samples
}

// noStrandedTaint looks at the nodes as the case left them. Each generated rule
// has a taint of its own, so no other rule can be the reason for it.
func noStrandedTaint(c *evidence.Case) checks.Finding {
	fleet := c.Fleet()
	if len(fleet.Scrapes) == 0 {
		return checks.Inconclusive("the case has no record of its nodes at rest")
	}
	if end := fleet.Scrapes[len(fleet.Scrapes)-1]; c.Suite.Blind(end.Sent, end.At) {
		return checks.Inconclusive("the watch was down at the end of the case: run it again")
	}
	var stranded, unforeseen []checks.Finding
	var relabelled, kept int
	rules := fleet.LastRules()
	for _, name := range slices.Sorted(maps.Keys(fleet.Nodes)) {
		for _, rule := range rules {
			node := fleet.Nodes[name]
			predicted := leftWhileHeld(rule, node)
			if predicted {
				relabelled++
			}
			switch {
			case !rule.Taints(node):
			case rule.Blocks(node):
				kept++
			case predicted:
				stranded = append(stranded, strandedOn(rule, node))
			default:
				unforeseen = append(unforeseen, strandedOn(rule, node))
			}
		}
	}
	all := append(unforeseen, stranded...)
	if len(all) == 0 {
		passed := checks.Pass("each of the %d taints that remain has a rule that blocks its node", kept)
		if relabelled > 0 {
			return passed.Exposing(strandedByRelabel)
		}
		return passed
	}
	found := all[0]
	found.Message = fmt.Sprintf("%d taints are stranded, expected none; held nodes left a rule's selector %d times: %s", len(all), relabelled, found.Message)
	if len(unforeseen) == 0 && len(stranded) == relabelled {
		return found.ExplainedBy(strandedByRelabel)
	}
	return found
}

// leftWhileHeld is what the known defect predicts: the node still exists, and
// had the rule's taint when it last left the rule's selector.
func leftWhileHeld(rule *evidence.Rule, node *evidence.NodeState) bool {
	for state := node; state != nil && !state.Deleted && !rule.Selects(state); state = state.Before {
		if rule.Selects(state.Before) {
			return rule.Taints(state.Before)
		}
	}
	return false
}

func strandedOn(rule *evidence.Rule, node *evidence.NodeState) checks.Finding {
	why := "it meets the conditions"
	switch {
	case rule.Spec.DryRun:
		why = "that is a dry run"
	case !rule.Selects(node):
		why = "the rule no longer selects it"
	case rule.Terminating || rule.Deleted:
		why = "the rule was deleted"
	}
	return checks.Fail("%s has the taint of %s, though %s", node.Name, rule.Name, why).See("node " + node.Name)
}

func podWaits(c *evidence.Case) checks.Finding {
	releases := c.Fleet().Releases
	if len(c.Pods) == 0 || len(releases) == 0 {
		return unlessBlind(c, checks.Fail("the node was never tainted, expected the taint while its condition was missing"))
	}
	pod, release := c.Pods[0], releases[0]
	refused := slices.ContainsFunc(pod.History, func(state evidence.PodState) bool {
		return state.Reason == "Unschedulable" && state.At < release.Sent
	})
	var found checks.Finding
	switch {
	case !pod.Seen.Reached():
		return checks.Inconclusive("%s %s", pod.Name, checks.Outcome(pod)).On(pod)
	case pod.Bound.Reached() && pod.Bound.At < release.Sent:
		found = checks.Fail("%s was scheduled %s before the condition was met, expected it to wait", pod.Name, checks.Seconds(release.Sent.Since(pod.Bound.At)))
	case !refused:
		return checks.Inconclusive("the scheduler had not tried %s when the condition was met: run it again", pod.Name).On(pod)
	case !release.Removed.Reached():
		found = checks.Fail("%s kept its taint, expected it to go once the condition was met", release.Node)
	case !pod.Started.Reached():
		found = checks.Fail("the taint went, but %s %s, expected it to run", pod.Name, checks.Outcome(pod))
	default:
		return checks.Pass("the pod was unschedulable until the condition was met; the taint was gone %s later, and the pod ran after %s",
			checks.Seconds(release.Removed.At.Since(release.Sent)), checks.Seconds(pod.Started.At.Since(release.Sent)))
	}
	return unlessBlind(c, found.On(pod))
}

func unlessBlind(c *evidence.Case, failure checks.Finding) checks.Finding {
	if c.Suite.Blind(c.Suite.First, c.Suite.Batches[0].Until()) {
		return checks.Inconclusive("the watch was down while the pod waited: run it again")
	}
	return failure
}
