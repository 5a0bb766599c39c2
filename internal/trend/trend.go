// Package trend reads folders of nightly runs, finds where a measure or a
// verdict changed for good, and reports that history.
package trend

import (
	"slices"

	"github.com/startline/startline/results"
)

const (
	// confirmingRuns is how many runs must show a change before it is believed.
	confirmingRuns = 3
	// usefulRuns is about the least from which a measure's noise can be told.
	usefulRuns = 10
)

// Trend is what trend.json stores.
type Trend struct {
	SchemaVersion int     `json:"schemaVersion"`
	Lanes         []*Lane `json:"lanes"`
	// Damaged says why each unreadable run was left out.
	Damaged []string `json:"damaged,omitempty"`
}

func newTrend(runs []*Run, damaged []string) *Trend {
	slices.SortStableFunc(runs, func(a, b *Run) int { return a.Started.Compare(b.Started) })
	t := &Trend{SchemaVersion: results.SchemaVersion, Lanes: splitLanes(runs), Damaged: damaged}
	for _, lane := range t.Lanes {
		lane.analyse()
	}
	return t
}

// ExitStatus is 1 if the latest runs confirm a regression, and otherwise 0.
func (t *Trend) ExitStatus() int {
	if slices.ContainsFunc(t.events(), func(e event) bool { return e.Regression }) {
		return results.ExitFailed
	}
	return results.ExitOK
}
