package readiness

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
)

// gauge is the name of a metric that is judged series by series.
type gauge string

const (
	ruleNodes    gauge = evidence.RuleNodes
	blockedNodes gauge = evidence.BlockedNodes
)

func (g gauge) judge(c *evidence.Case) checks.Finding {
	comparisons := compare(c)
	if failure, ok := absent(comparisons, string(g)); ok {
		return failure
	}
	var exact, bracketed int
	found := judgeScrapes(comparisons, func(one comparison) checks.Finding {
		for _, r := range one.readings {
			if failure, wrong := g.mismatch(r, one); wrong {
				return failure
			}
			if count := len(r.reported.only(string(g))); len(r.possible) == 1 {
				exact += count
			} else {
				bracketed += count
			}
		}
		return checks.Pass("")
	})
	switch {
	case found.Verdict != results.Pass:
		return found
	case exact == 0:
		return checks.Inconclusive("no series of %s was read while its rule and nodes stood still: run it again", g)
	}
	return checks.Pass("%d values equal our watch's count, and %d read during changes lie within it%s", exact, bracketed, found.Message)
}

// mismatch finds the first series that is missing, unexpected or off.
func (g gauge) mismatch(r reading, in comparison) (checks.Finding, bool) {
	for _, s := range r.possible[0].only(string(g)) {
		least, most := r.possible[0].gauges[s], r.possible[0].gauges[s]
		for _, moment := range r.possible {
			least, most = min(least, moment.gauges[s]), max(most, moment.gauges[s])
		}
		expected := fmt.Sprint(least)
		if most > least {
			expected += fmt.Sprint(" to ", most)
		}
		switch value, present := r.reported[s]; {
		case !present:
			return checks.Fail("%s is missing, expected %s", s.of(r.rule), expected), true
		case value < least || value > most:
			return in.unlessRace(checks.Fail("%s is %g, expected %s", s.of(r.rule), value, expected)), true
		}
	}
	for _, s := range r.reported.only(string(g)) {
		if _, expected := r.possible[0].gauges[s]; !expected {
			return checks.Fail("%s is %g, expected no such series", s.of(r.rule), r.reported[s]), true
		}
	}
	return checks.Finding{}, false
}

// unlessRace withholds a failure that a late watch of ours could have caused.
func (c comparison) unlessRace(failure checks.Finding) checks.Finding {
	if c.scrape.Stage != evidence.AtRest {
		return c.tolerance.Weigh(failure)
	}
	return failure
}

// consistent needs both gauges of a rule to match one and the same moment. A
// collector that listed the nodes once for each gauge would not.
func consistent(c *evidence.Case) checks.Finding {
	comparisons := compare(c)
	if failure, ok := absent(comparisons, evidence.RuleNodes, evidence.BlockedNodes); ok {
		return failure
	}
	moving := slices.DeleteFunc(comparisons, func(one comparison) bool {
		return !slices.ContainsFunc(one.readings, func(r reading) bool { return len(r.possible) > 1 })
	})
	if len(moving) == 0 {
		return checks.Inconclusive("no scrape was taken while nodes changed: run it again")
	}
	return judgeScrapes(moving, func(one comparison) checks.Finding {
		for _, r := range one.readings {
			if !slices.ContainsFunc(r.possible, func(m moment) bool { return maps.Equal(m.gauges, r.reported) }) {
				return one.unlessRace(checks.Fail("rule %s reads %s, expected one of the %d moments around the scrape, the last being %s",
					r.rule, r.reported, len(r.possible), r.possible[len(r.possible)-1].gauges))
			}
		}
		return checks.Pass("while nodes changed, both gauges of each rule matched one moment of our watch")
	})
}

func (g gauges) String() string {
	var values []string
	for _, s := range append(g.only(evidence.RuleNodes), g.only(evidence.BlockedNodes)...) {
		values = append(values, fmt.Sprintf("%s=%g", s.label, g[s]))
	}
	return "{" + strings.Join(values, " ") + "}"
}

// collectTimeout is the time in seconds after which the collector drops its series.
const collectTimeout = 5.0

func scrapeTime(c *evidence.Case) checks.Finding {
	var parts []checks.Finding
	scrapes := slices.Clone(c.Fleet().Scrapes)
	// The first part that passes speaks for the others, so the slowest comes first.
	slices.SortFunc(scrapes, func(a, b *evidence.Scrape) int { return int((b.At - b.Sent) - (a.At - a.Sent)) })
	for _, scrape := range scrapes {
		switch took := scrape.At.Since(scrape.Sent); {
		case took-c.Suite.Run.Stalls.Worst(scrape.Sent, scrape.At) > collectTimeout:
			parts = append(parts, checks.Fail("a scrape took %s, expected at most %g s", checks.Seconds(took), collectTimeout).
				See(fmt.Sprintf("the scrape at t=%d", scrape.At)))
		case took > collectTimeout:
			parts = append(parts, checks.Inconclusive("a scrape took %s while the harness waited for the CPU: use a quieter machine", checks.Seconds(took)))
		case scrape.Error != "":
			parts = append(parts, checks.Inconclusive("a scrape failed: %s", scrape.Error))
		default:
			parts = append(parts, checks.Pass("the slowest scrape took %s, within the collector's %g s", checks.Seconds(took), collectTimeout))
		}
	}
	return checks.Combine("scrapes", parts)
}
