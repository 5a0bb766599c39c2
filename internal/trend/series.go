package trend

import (
	"cmp"
	"math"
	"slices"

	"github.com/startline/startline/internal/compare"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// Series is the history of one measure of one case.
type Series struct {
	Name  string           `json:"name"`
	Suite string           `json:"suite"`
	Label string           `json:"label,omitempty"`
	Case  workloads.Params `json:"case"`
	// Primary series can fail the trend. The others explain.
	Primary bool `json:"primary"`
	// Medians[i] is from the lane's run number Runs[i].
	Runs    []int     `json:"runs"`
	Medians []float64 `json:"medians"`
	Steps   []Step    `json:"changePoints,omitempty"`
}

// Onset is the run at which something changed.
type Onset struct {
	FirstRun *Run `json:"firstRun"`
	// Differences names the versions and settings that differ from the run before.
	Differences []string `json:"differences,omitempty"`
	// Regression says that it is a change for the worse, and the latest runs still show it.
	Regression bool `json:"regression"`
}

// Step is a lasting change in the level of a series.
type Step struct {
	Onset
	Before float64 `json:"before"`
	After  float64 `json:"after"`

	// at is the index of its first value.
	at int
}

// smallestStep is half of the 15% that must be found, and more than a machine's speed wanders.
const smallestStep = 0.075

func matters(before, after float64) bool {
	return math.Abs(after-before) >= max(smallestStep*min(before, after), compare.Resolution)
}

func (l *Lane) findSteps(s *Series) {
	found := stretches(s.Medians)
	level, latest := found[0].level, found[len(found)-1].level
	recent := quantile(0.5, s.Medians[max(0, len(s.Medians)-confirmingRuns):])
	// The level stays put across small steps, so a slow creep is reported once it adds up.
	for _, next := range found[1:] {
		if !matters(level, next.level) {
			continue
		}
		before, first := l.Runs[s.Runs[next.start-1]], l.Runs[s.Runs[next.start]]
		step := Step{Onset: newOnset(before, first), Before: level, After: next.level, at: next.start}
		if before.result.Suite(s.Suite).Workload != first.result.Suite(s.Suite).Workload {
			// Levels under different loads say nothing of each other.
			step.Differences = append(step.Differences, "the scenarios of suite "+s.Suite)
		} else {
			stillSlower := latest > level && matters(level, latest) && recent > level*(1+smallestStep/2)
			step.Regression = s.Primary && next.level > level && stillSlower && l.isCurrent(s.Runs[len(s.Runs)-1])
		}
		s.Steps, level = append(s.Steps, step), next.level
	}
}

func newOnset(before, first *Run) Onset {
	return Onset{FirstRun: first, Differences: compare.EnvironmentChanges(before.result.Environment, first.result.Environment)}
}

// History is the verdicts of one check of one case.
type History struct {
	ID    string `json:"id"`
	Suite string `json:"suite"`
	Label string `json:"label,omitempty"`
	// Spans cover all of the lane's runs, in order.
	Spans []Span `json:"verdicts"`
	// Latest is the last change of verdict that several runs in a row confirm.
	Latest *Turn `json:"latestChange,omitempty"`
}

// Span is a number of runs in a row with one verdict.
type Span struct {
	Verdict results.Verdict `json:"verdict"`
	Runs    int             `json:"runs"`
}

// Turn is a lasting change of verdict.
type Turn struct {
	Onset
	Before results.Verdict `json:"before"`
	After  results.Verdict `json:"after"`
}

func (l *Lane) history(key compare.Key) History {
	h := History{ID: key.Name, Suite: key.Suite, Label: key.Label}
	var judged []int
	for i, run := range l.Runs {
		verdict := cmp.Or(run.verdicts[key], compare.Absent)
		if len(h.Spans) == 0 || h.Spans[len(h.Spans)-1].Verdict != verdict {
			h.Spans = append(h.Spans, Span{Verdict: verdict})
		}
		h.Spans[len(h.Spans)-1].Runs++
		if slices.Contains([]results.Verdict{results.Pass, results.Known, results.Fail}, verdict) {
			judged = append(judged, i)
		}
	}
	if len(judged) > 0 {
		h.Latest = l.latestTurn(key, judged)
	}
	return h
}

// latestTurn looks only at the runs that judged the check.
func (l *Lane) latestTurn(key compare.Key, judged []int) (turn *Turn) {
	verdict := func(i int) results.Verdict { return l.Runs[judged[i]].verdicts[key] }
	// The runs from first on all differ from the standing verdict in the same way.
	standing, first, pending := verdict(0), 0, compare.Same
	for i := 1; i < len(judged); i++ {
		change := compare.Same
		if verdict(i) != standing {
			change = compare.ChangeOf(key, standing, verdict(i))
		}
		if change != pending {
			first, pending = i, change
		}
		if change != compare.Same && i-first+1 == confirmingRuns {
			turn = &Turn{newOnset(l.Runs[judged[first-1]], l.Runs[judged[first]]), standing, verdict(i)}
			turn.Regression = change == compare.Broken
			standing, pending = verdict(i), compare.Same
		}
	}
	if last := len(judged) - 1; turn != nil && turn.Regression {
		turn.Regression = compare.ChangeOf(key, turn.Before, verdict(last)) == compare.Broken && l.isCurrent(judged[last])
	}
	return turn
}
