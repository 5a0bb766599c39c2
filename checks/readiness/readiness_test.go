package readiness_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/startline/startline/checks/readiness"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/results"
)

const (
	recording = "readiness-pull-431"

	fleet, realNode   = evidence.GeneratedFleet, evidence.TaintedPod
	pass, fail, known = results.Pass, results.Fail, results.Known
)

func TestTheRealController(t *testing.T) {
	assert.Equal(t, map[string][]results.Verdict{
		"pods.all-started":            {pass},
		"readiness.rule-nodes":        {pass},
		"readiness.blocked-nodes":     {pass},
		"readiness.consistent":        {pass},
		"readiness.scrape-time":       {pass},
		"readiness.no-stranded-taint": {known},
		"readiness.pod-waits":         {pass},
		"readiness.latency":           {pass},
	}, fixture.Distinct(fixture.Judge(fixture.Load(t, recording), readiness.Rubric)))
}

func eachScrape(stage evidence.Stage, edit func(*evidence.Scrape)) func(*evidence.Case) {
	return func(c *evidence.Case) {
		for _, scrape := range c.Fleet().Scrapes {
			if scrape.Stage == stage {
				edit(scrape)
			}
		}
	}
}

func add(stage evidence.Stage, metric string, amount float64) func(*evidence.Case) {
	return eachScrape(stage, func(scrape *evidence.Scrape) {
		scrape.Series[slices.IndexFunc(scrape.Series, func(s evidence.Series) bool { return s.Name == metric })].Value += amount
	})
}

func TestFaults(t *testing.T) {
	fixture.TryFaults(t, recording, readiness.Rubric, []fixture.Fault{
		{Check: "readiness.rule-nodes", Name: "off by one", Case: fleet, Edit: add(evidence.AtRest, evidence.RuleNodes, 1), Verdict: fail, Says: evidence.RuleNodes},
		{Check: "readiness.rule-nodes", Name: "a series of no rule", Case: fleet, Verdict: fail, Says: "expected no such series",
			Edit: eachScrape(evidence.AtRest, func(scrape *evidence.Scrape) {
				scrape.Series = append(scrape.Series, evidence.Series{Name: evidence.RuleNodes, Labels: map[string]string{"rule": "gone", "state": "held"}})
			})},
		{Check: "readiness.blocked-nodes", Name: "off by one", Case: fleet, Edit: add(evidence.AtRest, evidence.BlockedNodes, -1), Verdict: fail, Says: evidence.BlockedNodes},
		{Check: "readiness.blocked-nodes", Name: "the collector times out", Case: fleet, Verdict: fail, Says: "is missing",
			Edit: eachScrape(evidence.AtRest, func(scrape *evidence.Scrape) { scrape.Series = nil })},
		{Check: "readiness.consistent", Name: "one gauge is of another moment", Case: fleet, Verdict: fail, Says: "moments around the scrape",
			Edit: add(evidence.Changing, evidence.BlockedNodes, 1)},
		{Check: "readiness.scrape-time", Name: "a slow scrape", Case: fleet, Verdict: fail, Says: "expected at most 5 s",
			Edit: eachScrape(evidence.AtRest, func(scrape *evidence.Scrape) { scrape.Sent = scrape.Sent.Add(-6) })},
		{Check: "readiness.no-stranded-taint", Name: "a taint that the defect does not predict", Case: fleet, Verdict: fail, Says: "taints are stranded",
			Edit: func(c *evidence.Case) {
				for _, release := range c.Fleet().Releases {
					node := c.Fleet().Nodes[release.Node]
					node.Taints = append(node.Taints, release.Taint)
				}
			}},
		{Check: "readiness.pod-waits", Name: "the pod does not wait", Case: realNode, Verdict: fail, Says: "expected it to wait",
			Edit: fixture.EachPod(func(pod *evidence.Pod) { pod.Bound = pod.Seen })},
		{Check: "readiness.pod-waits", Name: "the taint stays", Case: realNode, Verdict: fail, Says: "kept its taint",
			Edit: func(c *evidence.Case) { c.Fleet().Releases[0].Removed = evidence.Milestone{} }},
		{Check: "readiness.latency", Name: "taints go 2 s late", Case: fleet, Verdict: fail, Says: "expected at most 1s",
			Edit: func(c *evidence.Case) {
				for _, release := range c.Fleet().Releases {
					release.Removed.At = release.Removed.At.Add(2)
				}
			}},
	})
}
