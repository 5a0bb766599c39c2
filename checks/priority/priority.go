// Package priority measures the order in which a rebooted node starts its pods,
// and judges how a restarted kubelet makes room for a critical one.
package priority

import (
	"fmt"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// Rubric has the checks and measures of priorities.
var Rubric = checks.Rubric{
	Checks: []checks.Check{
		{ID: "priority.order", Summary: "With --priority-order: after a reboot, pods start by priority though the highest were created last.", Judge: checks.PerCase(heldToOrder, order)},
		{ID: "priority.preemption", Summary: "A critical pod that is bound to a full node while its kubelet is down preempts a victim.", Judge: checks.PerCase(preempts, preemption)},
	},
	Measures: []checks.Measure{
		{Name: results.StartRank, Samples: startRanks},
		perReboot(results.PriorityGain, reboot.gain),
		perReboot(results.PriorityCorrelation, reboot.byPriority),
		perReboot(results.CreationCorrelation, reboot.byCreation),
	},
	Notes: notes,
}

// wantedCorrelation is halfway between an order that ignores priority and one that is all by it.
const wantedCorrelation = 0.5

// heldToOrder leaves out a case whose pods came first: the order of creation would pass it.
func heldToOrder(c *evidence.Case) bool {
	if !c.Suite.Run.Header.PriorityOrder || !leads(c) {
		return false
	}
	for _, peer := range peersOf(c) {
		if len(c.Pods) == 0 || len(peer.Pods) > 0 && peer.Pods[0].Due < c.Pods[len(c.Pods)-1].Due && peer != c {
			return true
		}
	}
	return false
}

func order(c *evidence.Case) checks.Finding {
	correlation := estimateOf(c, reboot.byPriority)
	switch {
	case correlation.bounds.Lo >= wantedCorrelation:
		return checks.Pass("the rank correlation of start order with priority is %s, at least %g", correlation, wantedCorrelation)
	case correlation.bounds.Hi < wantedCorrelation:
		return checks.Fail("the rank correlation of start order with priority is %s, expected at least %g", correlation, wantedCorrelation)
	default:
		return checks.Inconclusive("the rank correlation of start order with priority is %s, and may be on either side of %g: use more reboots", correlation, wantedCorrelation)
	}
}

func notes(c *evidence.Case) []string {
	gain := estimateOf(c, reboot.gain)
	if gain.n == 0 {
		return nil
	}
	verdict := "No gain is shown"
	if gain.bounds.Lo > 0 {
		verdict = "A gain is shown"
	}
	return []string{
		fmt.Sprintf("%s for the highest priority: the seconds by which it recovered sooner than the others are %s.", verdict, gain),
		fmt.Sprintf("The rank correlation of start order is %s with priority, and %s with creation time.",
			estimateOf(c, reboot.byPriority), estimateOf(c, reboot.byCreation)),
	}
}

func perReboot(name workloads.Measure, of statistic) checks.Measure {
	return checks.Measure{Name: name, Samples: func(c *evidence.Case) []checks.Sample {
		var samples []checks.Sample
		for _, value := range valuesOf(c, of) {
			samples = append(samples, checks.Exact(value))
		}
		return samples
	}}
}
