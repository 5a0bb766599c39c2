// Package compare says whether one run is as right and as fast as another, and
// reports it. It is a pure function of two results.
package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/startline/startline/results"
)

const (
	// Alpha is the chance that a comparison of equal builds calls any primary measure changed.
	Alpha = 0.01
	// MinPairs is the number of interleaved pairs of rounds that a verdict needs.
	MinPairs = 10
	// DefaultSmallestEffect is 17 ms of a plain pod's 170.
	DefaultSmallestEffect = 0.10
	// Resolution is the least smallest effect, in seconds: about the error of the watch.
	Resolution = 0.005

	minStoredRounds = 3
)

// Options say how the runs were made, and what difference matters.
type Options struct {
	// Paired says that the runs were interleaved, round i of each being pair i.
	Paired bool
	// SmallestEffect is a fraction of the base value. Zero means [DefaultSmallestEffect].
	SmallestEffect float64
	// Looks is the most times that the caller will compare the growing runs,
	// adding rounds until [Comparison.Settled]. It is fixed before the first
	// look, and each look spends an equal share of [Alpha]. Zero means one.
	Looks int
}

// Comparison is what comparison.json stores.
type Comparison struct {
	SchemaVersion  int                 `json:"schemaVersion"`
	Paired         bool                `json:"paired"`
	Alpha          float64             `json:"alpha"`
	Looks          int                 `json:"looks"`
	SmallestEffect float64             `json:"smallestEffect"`
	Base           results.Environment `json:"base"`
	Head           results.Environment `json:"head"`
	// Differences names what differs between the two environments.
	Differences []string  `json:"differences,omitempty"`
	Caveats     []string  `json:"caveats,omitempty"`
	Incomplete  bool      `json:"incomplete,omitempty"`
	Measures    []Measure `json:"measures"`
	Checks      []Check   `json:"checks"`
	// SameChecks counts the checks that Checks leaves out, skips aside.
	SameChecks int `json:"sameChecks"`
}

// Key identifies a measure or a check of one case across runs.
type Key struct{ Suite, Label, Name string }

// KeyOf returns the key of a measure's name or a check's ID.
func KeyOf[Name ~string](name Name, subject results.Subject) Key {
	return Key{subject.Suite, subject.Label(), string(name)}
}

// Results compares two runs. Unless they are paired, it refuses those of
// different providers, machines or scenarios.
func Results(base, head *results.Result, opts Options) (*Comparison, error) {
	if !(opts.SmallestEffect >= 0 && opts.SmallestEffect <= 1) {
		return nil, fmt.Errorf("the smallest effect is a fraction from 0 to 1, not %g", opts.SmallestEffect)
	}
	opts.SmallestEffect = cmp.Or(opts.SmallestEffect, DefaultSmallestEffect)
	opts.Looks = max(opts.Looks, 1)
	if !opts.Paired {
		if err := checkComparable(base, head); err != nil {
			return nil, err
		}
	}

	c := &Comparison{
		SchemaVersion: results.SchemaVersion, Paired: opts.Paired,
		Alpha: Alpha, Looks: opts.Looks, SmallestEffect: opts.SmallestEffect,
		Base: base.Environment, Head: head.Environment,
		Differences: EnvironmentChanges(base.Environment, head.Environment),
		Incomplete:  base.Incomplete != "" || head.Incomplete != "",
		Measures:    compareMeasures(base, head, opts),
	}
	c.Checks, c.SameChecks = compareChecks(base, head)
	c.addCaveats("Base", base)
	c.addCaveats("Head", head)
	return c, nil
}

func (c *Comparison) addCaveats(side string, r *results.Result) {
	for _, caveat := range r.Caveats() {
		c.Caveats = append(c.Caveats, side+". "+caveat)
	}
	for _, suite := range r.Suites {
		if suite.Named && suite.Skipped != "" {
			c.Incomplete = true
			c.Caveats = append(c.Caveats, fmt.Sprintf("%s. Suite %s was asked for but skipped: %s", side, suite.Name, suite.Skipped))
		}
	}
}

// Settled says that more rounds are not needed: a primary measure has
// regressed, or none is inconclusive.
func (c *Comparison) Settled() bool {
	return c.deciding(Regressed) > 0 || c.deciding(Inconclusive) == 0
}

// ExitStatus is 1 for a regression or a broken check, and 3 when either could have been missed.
func (c *Comparison) ExitStatus() int {
	switch {
	case c.deciding(Regressed) > 0 || c.changed(Broken) > 0:
		return results.ExitFailed
	case c.Incomplete || c.deciding(Inconclusive) > 0 || c.changed(Unsettled) > 0:
		return results.ExitInconclusive
	case !c.judgedLatency() && (!c.Paired || c.SameChecks+len(c.Checks) == 0):
		// Only a live comparison can have been asked for conformance alone.
		return results.ExitInconclusive
	default:
		return results.ExitOK
	}
}

func (c *Comparison) judgedLatency() bool { return slices.ContainsFunc(c.Measures, Measure.decides) }

func (c *Comparison) deciding(verdict Verdict) (count int) {
	for _, m := range c.Measures {
		if m.Primary && m.Verdict == verdict {
			count++
		}
	}
	return count
}

func (c *Comparison) changed(change Change) (count int) {
	for _, check := range c.Checks {
		if check.Change == change {
			count++
		}
	}
	return count
}
