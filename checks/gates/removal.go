package gates

import (
	"strings"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
)

// NoneStuck fails for an admitted pod that stays gated, which Kueue's histogram never shows.
var NoneStuck = checks.Check{
	ID:      "gate.none-stuck",
	Summary: "Every admitted pod loses its scheduling gates.",
	Judge: checks.PerCase(queued, func(c *evidence.Case) checks.Finding {
		var stuck, unclear []*evidence.Pod
		for _, pod := range c.Pods {
			switch end := pod.Batch.Until(); {
			case !pod.Admission().Reached() || !pod.Seen.Reached():
				unclear = append(unclear, pod)
			case len(pod.State.Gates) == 0:
			case pod.State.Deleted || c.Suite.Blind(end, end):
				unclear = append(unclear, pod)
			default:
				stuck = append(stuck, pod)
			}
		}
		switch planned := loadOf(c).Pods * max(len(c.Batches()), 1); {
		case len(stuck) > 0:
			pod := stuck[0]
			return checks.Fail("%d of %d pods stayed gated after their admission, expected none: %s still had %s after %s",
				len(stuck), len(c.Pods), pod.Name, strings.Join(pod.State.Gates, " and "),
				checks.Seconds(pod.Batch.Until().Since(pod.Admission().At))).On(pod)
		case len(unclear) > 0:
			return checks.Inconclusive("%d of %d pods cannot be judged: %s %s", len(unclear), len(c.Pods), unclear[0].Name, obstacle(unclear[0])).On(unclear[0])
		case len(c.Pods) < planned:
			return checks.Inconclusive("only %d of %d pods came to exist: see the Job controller's log", len(c.Pods), planned)
		default:
			return checks.Pass("all %d pods were admitted and lost their gates", len(c.Pods))
		}
	}),
}

func obstacle(pod *evidence.Pod) string {
	switch {
	case !pod.Seen.Reached() && pod.CreateError != "":
		return checks.Outcome(pod)
	case pod.State.Deleted:
		return "was deleted"
	case pod.Batch.Suite.Blind(pod.Due, pod.Batch.Until()):
		return "was not watched to the end"
	default:
		return "was never admitted: see Kueue's log, or raise --gate-timeout"
	}
}

// HeldByQuota goes by cause and not by time: nothing can follow from a request
// before it has left, however late a watch is.
var HeldByQuota = checks.Check{
	ID:      "gate.held-by-quota",
	Summary: "A pod keeps its gate for as long as its ClusterQueue has no quota.",
	Judge: checks.PerCase(func(c *evidence.Case) bool { return queued(c) && loadOf(c).Held }, func(c *evidence.Case) checks.Finding {
		released := c.Suite.Kueue.Released[c.ID]
		var pods []checks.Finding
		for _, pod := range c.Pods {
			switch removal := pod.Removal(evidence.AdmissionGate); {
			case !pod.Seen.Timed() || pod.Seen.At > released:
				pods = append(pods, checks.Inconclusive("%s was not seen before the quota came: run it again", pod.Name).On(pod))
			case removal.Reached() && removal.At < released:
				pods = append(pods, checks.Fail("%s lost its gate %s before there was quota, expected only after",
					pod.Name, checks.Seconds(released.Since(removal.At))).On(pod))
			case !removal.Reached() && len(pod.State.Gates) == 0:
				pods = append(pods, checks.Fail("%s had no gate, expected one until there was quota", pod.Name).On(pod))
			default:
				pods = append(pods, checks.Pass("%s kept its gate for the %s without quota", pod.Name, checks.Seconds(released.Since(pod.Seen.At))))
			}
		}
		return checks.Combine("pods", pods)
	}),
}
