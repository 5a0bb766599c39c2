package results

import (
	"cmp"
	"fmt"
	"strings"
)

// Verdict is what the evidence says of a check.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"         // the evidence shows that it holds
	Fail         Verdict = "fail"         // the evidence shows that it does not
	Known        Verdict = "known"        // it failed, just as a listed defect predicts
	Inconclusive Verdict = "inconclusive" // too little or too noisy evidence
	Skip         Verdict = "skip"         // the cluster lacks an ability or a component
)

// Verdicts lists the verdicts, gravest first.
var Verdicts = []Verdict{Fail, Inconclusive, Known, Skip, Pass}

// The exit statuses.
const (
	ExitOK           = 0
	ExitFailed       = 1
	ExitUsage        = 2
	ExitInconclusive = 3
)

// Count returns how many checks have a verdict.
func (r *Result) Count(verdict Verdict) int {
	count := 0
	for i := range r.Checks {
		if r.Checks[i].Verdict == verdict {
			count++
		}
	}
	return count
}

// Tally counts the verdicts in words, gravest first: "2 known, 9 pass".
func (r *Result) Tally() string {
	var counts []string
	for _, verdict := range Verdicts {
		if count := r.Count(verdict); count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, verdict))
		}
	}
	return cmp.Or(strings.Join(counts, ", "), "no checks")
}

// ExitStatus returns the status of the run as a whole. A run that is
// incomplete or judged nothing is never [ExitOK].
func (r *Result) ExitStatus() int {
	if r.Count(Fail) > 0 || r.Strict && r.Count(Known) > 0 {
		return ExitFailed
	}
	for _, suite := range r.Suites {
		if suite.Named && suite.Skipped != "" {
			return ExitUsage
		}
	}
	if r.Incomplete != "" || r.Count(Inconclusive) > 0 || r.Count(Pass)+r.Count(Known) == 0 {
		return ExitInconclusive
	}
	return ExitOK
}
