// Package readiness judges node-readiness-controller: its two gauges against
// the nodes and rules that our own watch showed, and how it removes taints.
package readiness

import (
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/workloads"
)

// Rubric is what the readiness suite is held to.
var Rubric = checks.Rubric{
	Checks: []checks.Check{{
		ID:      "readiness.rule-nodes",
		Summary: "node_readiness_rule_nodes counts each rule's held and released nodes exactly.",
		Judge:   checks.PerCase(scraped, ruleNodes.judge),
	}, {
		ID:      "readiness.blocked-nodes",
		Summary: "node_readiness_blocked_nodes counts the held nodes under each unsatisfied condition exactly.",
		Judge:   checks.PerCase(scraped, blockedNodes.judge),
	}, {
		ID:      "readiness.consistent",
		Summary: "While nodes change, the two gauges of one scrape describe the same moment.",
		Judge:   checks.PerCase(of(evidence.GeneratedFleet), consistent),
	}, {
		ID:      "readiness.scrape-time",
		Summary: "Every scrape is answered within the collector's own timeout of 5 s.",
		Judge:   checks.PerCase(scraped, scrapeTime),
	}, {
		ID:      "readiness.no-stranded-taint",
		Summary: "No node keeps a rule's taint once that rule no longer blocks it.",
		Judge:   checks.PerCase(of(evidence.GeneratedFleet), noStrandedTaint),
	}, {
		ID:      "readiness.pod-waits",
		Summary: "On a real node, a pod waits for the taint, and runs once the condition is met.",
		Judge:   checks.PerCase(of(evidence.TaintedPod), podWaits),
	}},
	Measures: []checks.Measure{{Name: workloads.MeasureTaintRemoval, Samples: taintRemoval}},
}

// The defects that these checks predict.
const (
	gaugesMissing     = "readiness-gauges-missing"
	strandedByRelabel = "readiness-taint-stranded-by-relabel"
)

var scraped = of(evidence.GeneratedFleet, evidence.InstalledFleet)

func of(scenarios ...string) func(*evidence.Case) bool {
	return func(c *evidence.Case) bool { return slices.Contains(scenarios, c.Scenario) }
}
