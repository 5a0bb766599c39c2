package trend

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/startline/startline/internal/compare"
	"github.com/startline/startline/internal/render"
)

const day = 24 * time.Hour

// Lane is the runs that form one history: one provider and profile and, where
// the folders hold a matrix of versions, one Kubernetes minor.
type Lane struct {
	Name   string    `json:"name"`
	Runs   []*Run    `json:"runs"`
	Series []*Series `json:"measures"`
	Checks []History `json:"checks"`
	// Gaps names missing nights, incomplete runs and skipped suites.
	Gaps []string `json:"gaps,omitempty"`

	// newest is when the last run of any lane started.
	newest time.Time
}

// splitLanes takes runs in the order in which they started.
func splitLanes(runs []*Run) []*Lane {
	var lanes []*Lane
	add := func(name string, members []*Run) {
		lanes = append(lanes, &Lane{Name: name, Runs: members, newest: runs[len(runs)-1].Started})
	}
	for name, group := range groupBy(runs, testbed) {
		if !isMatrix(group) {
			add(name, group)
			continue
		}
		for version, members := range groupBy(group, minor) {
			add(name+", "+version, members)
		}
	}
	slices.SortFunc(lanes, func(a, b *Lane) int { return cmp.Compare(a.Name, b.Name) })
	return lanes
}

func groupBy(runs []*Run, nameOf func(*Run) string) map[string][]*Run {
	groups := map[string][]*Run{}
	for _, run := range runs {
		groups[nameOf(run)] = append(groups[nameOf(run)], run)
	}
	return groups
}

func testbed(run *Run) string {
	env := run.result.Environment
	name := env.Provider
	if env.Profile != "" {
		name += ", " + env.Profile
	}
	if env.Simulated {
		name += ", simulated"
	}
	return name
}

var minorPattern = regexp.MustCompile(`\d+\.\d+`)

func minor(run *Run) string { return "v" + minorPattern.FindString(run.Kubelet) }

func date(run *Run) string { return run.Started.UTC().Format(time.DateOnly) }

// isMatrix tells minors that run side by side from minors that follow one
// another. An upgrade that is rolled back and made again returns to an earlier
// minor only twice; a new matrix shows in the last day having one run of each.
func isMatrix(runs []*Run) bool {
	returns, seen := 0, map[string]bool{}
	for i, run := range runs {
		if seen[minor(run)] && minor(run) != minor(runs[i-1]) {
			returns++
		}
		seen[minor(run)] = true
	}
	lastDay := groupBy(runs, date)[date(runs[len(runs)-1])]
	return returns > 2 || len(lastDay) > 1 && len(groupBy(lastDay, minor)) == len(lastDay)
}

// isCurrent says that a run is recent enough to fail the trend: what is no
// longer measured could never be seen to recover.
func (l *Lane) isCurrent(run int) bool { return l.newest.Sub(l.Runs[run].Started) <= 7*day }

func (l *Lane) analyse() {
	series, checks := map[compare.Key]*Series{}, map[compare.Key]bool{}
	for i, run := range l.Runs {
		for _, m := range run.medians {
			s := series[m.key]
			if s == nil {
				s = &Series{Name: m.key.Name, Suite: m.key.Suite, Label: m.key.Label, Case: m.params}
				series[m.key], l.Series = s, append(l.Series, s)
			}
			s.Runs, s.Medians, s.Primary = append(s.Runs, i), append(s.Medians, m.seconds), m.primary
		}
		for key := range run.verdicts {
			checks[key] = true
		}
	}
	for _, s := range l.Series {
		l.findSteps(s)
	}
	for _, key := range slices.SortedFunc(maps.Keys(checks), func(a, b compare.Key) int {
		return cmp.Or(cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Label, b.Label))
	}) {
		l.Checks = append(l.Checks, l.history(key))
	}
	l.Gaps = slices.Concat(l.missingNights(), l.unfinishedRuns(), l.skippedSuites())
}

func (l *Lane) missingNights() (gaps []string) {
	for i, run := range l.Runs {
		next := l.newest.Add(day)
		if i+1 < len(l.Runs) {
			next = l.Runs[i+1].Started
		}
		// Rounding forgives a schedule that slips across midnight.
		if missed := int(next.Sub(run.Started).Round(day)/day) - 1; missed > 0 {
			gaps = append(gaps, fmt.Sprintf("%s missing, from %s",
				render.Count(missed, "night"), run.Started.Add(day).UTC().Format(time.DateOnly)))
		}
	}
	return gaps
}

func (l *Lane) unfinishedRuns() (gaps []string) {
	for _, run := range l.Runs {
		if reason := run.result.Incomplete; reason != "" {
			gaps = append(gaps, fmt.Sprintf("%s is incomplete, so its measures are left out: %s", run.Dir, reason))
		}
	}
	return gaps
}

func (l *Lane) skippedSuites() (gaps []string) {
	reasons := map[string]string{}
	for _, run := range l.Runs {
		for _, suite := range run.result.Suites {
			reasons[suite.Name] = cmp.Or(suite.Skipped, reasons[suite.Name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(reasons)) {
		var dates []string
		for _, run := range l.Runs {
			if suite := run.result.Suite(name); suite.Name == "" || suite.Skipped != "" {
				dates = append(dates, date(run))
			}
		}
		if len(dates) > 0 {
			gaps = append(gaps, fmt.Sprintf("suite %s is missing from %s, last on %s: %s", name, render.Count(len(dates), "run"),
				strings.Join(dates[max(0, len(dates)-3):], ", "), cmp.Or(reasons[name], "it was not run")))
		}
	}
	return gaps
}
