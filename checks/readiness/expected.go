package readiness

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
)

// series is one series of a rule: a state of one gauge, or a condition of the other.
type series struct{ metric, label string }

var (
	held     = series{evidence.RuleNodes, "held"}
	released = series{evidence.RuleNodes, "released"}
)

// secondLabel names each gauge's label beside "rule".
var secondLabel = map[string]string{evidence.RuleNodes: "state", evidence.BlockedNodes: "condition"}

func (s series) of(rule string) string {
	return fmt.Sprintf("%s{rule=%q,%s=%q}", s.metric, rule, secondLabel[s.metric], s.label)
}

// gauges are the series of one rule. A series that is absent is not zero.
type gauges map[series]float64

// moment is what a rule's gauges should read from some time on.
type moment struct {
	since evidence.Time
	gauges
}

// history returns the gauges of a rule through every change of the nodes.
func history(rule *evidence.Rule, changes []*evidence.NodeState) []moment {
	if _, invalid := metav1.LabelSelectorAsSelector(&rule.Spec.NodeSelector); invalid != nil || rule.Deleted || rule.Spec.DryRun {
		return []moment{{}}
	}
	// A rule that is being deleted still reports its taints, but blocks on nothing.
	conditions := rule.Spec.Conditions
	if rule.Terminating {
		conditions = nil
	}
	now := gauges{held: 0, released: 0}
	for _, condition := range conditions {
		now[series{evidence.BlockedNodes, condition.Type}] = 0
	}
	count := func(node *evidence.NodeState, step float64) {
		switch {
		case !rule.Selects(node):
		case !rule.Taints(node):
			now[released] += step
		default:
			now[held] += step
			for _, condition := range conditions {
				if !condition.MetBy(node) {
					now[series{evidence.BlockedNodes, condition.Type}] += step
				}
			}
		}
	}
	moments := []moment{{0, maps.Clone(now)}}
	for _, node := range changes {
		count(node.Before, -1)
		count(node, +1)
		if !maps.Equal(now, moments[len(moments)-1].gauges) {
			moments = append(moments, moment{node.At, maps.Clone(now)})
		}
	}
	return moments
}

// reading is what one scrape said of one rule, beside what it could have said.
type reading struct {
	rule     string
	reported gauges
	// possible are the moments that the scrape may have seen: one, if no node changed around it.
	possible []moment
}

// comparison is one scrape, rule by rule.
type comparison struct {
	scrape    *evidence.Scrape
	tolerance checks.Tolerance
	// unusable says why the scrape cannot be judged.
	unusable string
	// readings leave out the rules that changed around the scrape.
	readings []reading
}

// compare sets each scrape of a case beside our watch. The controller reads a
// cache that is fed the same changes in the same order, so it has seen some
// moment between [evidence.CacheLag] before the request and the answer.
func compare(c *evidence.Case) []comparison {
	fleet := c.Fleet()
	histories := map[*evidence.Rule][]moment{}
	var comparisons []comparison
	for _, scrape := range fleet.Scrapes {
		next := comparison{scrape: scrape, tolerance: checks.ToleranceAt(c.Suite.Run, "", scrape.Sent, scrape.At)}
		from, to := scrape.Sent.Add(-evidence.CacheLag), scrape.At.Add(min(next.tolerance.Seconds(), checks.MaxTolerance))
		if scrape.Error != "" {
			next.unusable = "a scrape failed: " + scrape.Error
		} else if c.Suite.Blind(from, to) {
			next.unusable = "the watch was down around a scrape: run it again"
		}
		reported := reportedBy(scrape, fleet)
		for _, name := range slices.Sorted(maps.Keys(reported)) {
			possible := []moment{{}}
			switch states := during(fleet.Rules[name], func(r *evidence.Rule) evidence.Time { return r.At }, from, to); {
			case len(states) == 0:
			case states[len(states)-1].At > from:
				continue
			default:
				if histories[states[0]] == nil {
					histories[states[0]] = history(states[0], fleet.Changes)
				}
				possible = during(histories[states[0]], func(m moment) evidence.Time { return m.since }, from, to)
			}
			next.readings = append(next.readings, reading{name, reported[name], possible})
		}
		comparisons = append(comparisons, next)
	}
	return comparisons
}

// reportedBy has an entry for each rule that the scrape or the watch knows of.
func reportedBy(scrape *evidence.Scrape, fleet *evidence.Fleet) map[string]gauges {
	reported := map[string]gauges{}
	for name := range fleet.Rules {
		reported[name] = gauges{}
	}
	for _, s := range scrape.Series {
		name := s.Labels["rule"]
		if reported[name] == nil {
			reported[name] = gauges{}
		}
		reported[name][series{s.Name, s.Labels[secondLabel[s.Name]]}] = s.Value
	}
	return reported
}

// during returns those of some successive states that held at any time in a span.
func during[T any](states []T, since func(T) evidence.Time, from, to evidence.Time) []T {
	after := func(t evidence.Time) int {
		return sort.Search(len(states), func(i int) bool { return since(states[i]) > t })
	}
	return states[max(after(from)-1, 0):after(max(from, to))]
}

// judgeScrapes combines a finding on each scrape that can be judged.
func judgeScrapes(comparisons []comparison, judge func(comparison) checks.Finding) checks.Finding {
	var parts []checks.Finding
	for _, one := range comparisons {
		if one.unusable != "" {
			parts = append(parts, checks.Inconclusive("%s", one.unusable))
		} else {
			parts = append(parts, judge(one).See(fmt.Sprintf("the scrape at t=%d", one.scrape.At)))
		}
	}
	return checks.Combine("scrapes", parts)
}

// absent returns the failure of a controller that has rules to report on, and
// reports one of some gauges in none of its scrapes.
func absent(comparisons []comparison, metrics ...string) (checks.Finding, bool) {
	for _, metric := range metrics {
		var expected, found bool
		for _, one := range comparisons {
			found = found || len(one.scrape.Find(metric, nil)) > 0
			for _, r := range one.readings {
				expected = expected || one.unusable == "" && len(r.possible[0].only(metric)) > 0
			}
		}
		if expected && !found {
			return checks.Fail("no scrape had %s, expected series for each rule", metric).ExplainedBy(gaugesMissing), true
		}
	}
	return checks.Finding{}, false
}

// only returns the series of one metric, in order.
func (g gauges) only(metric string) []series {
	var found []series
	for s := range g {
		if s.metric == metric {
			found = append(found, s)
		}
	}
	sort.Slice(found, func(i, j int) bool { return found[i].label < found[j].label })
	return found
}
