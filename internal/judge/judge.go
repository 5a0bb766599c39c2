// Package judge turns evidence into a result: it applies each suite's rubrics
// and thresholds, and then the list of known defects.
package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/known"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// Standard is what one suite is held to.
type Standard struct {
	Rubrics []checks.Rubric
	// Primary is the measure that decides a comparison.
	Primary workloads.Measure
}

// Judge judges evidence.
type Judge struct {
	Standard func(*evidence.Suite) Standard
	Known    known.List
	Strict   bool
}

// Run judges a whole run.
func (j Judge) Run(run *evidence.Run) *results.Result {
	result := &results.Result{
		SchemaVersion: results.SchemaVersion,
		Started:       run.First.Time(),
		Seconds:       run.Last.Since(run.First),
		Incomplete:    incomplete(run),
		Strict:        j.Strict,
		Environment:   environment(run),
		Instrument:    instrument(run),
		Suites:        []results.Suite{},
		Checks:        []results.Check{},
		Measures:      []results.Measure{},
	}
	for _, crash := range run.Crashes {
		result.Checks = append(result.Checks, results.Check{
			ID: "components.alive", Subject: results.Subject{Suite: "run"}, Verdict: results.Fail,
			Message: "expected every program under test to keep running, but " + crash.Error, Evidence: "logs/",
		})
	}
	for _, suite := range run.Suites {
		standard := j.Standard(suite)
		result.Suites = append(result.Suites, summary(suite, standard))
		result.Checks = append(result.Checks, j.Checks(suite)...)
		for _, c := range suite.Cases {
			measureCase(result, c, standard.Rubrics)
		}
	}
	return result
}

func incomplete(run *evidence.Run) string {
	if run.End == nil {
		return "the evidence stops short: the run was killed, or could write no more"
	}
	if run.End.Error != "" {
		return run.End.Error
	}
	for _, suite := range run.Suites {
		if suite.End != nil && suite.End.Error != "" {
			return fmt.Sprintf("suite %s: %s", suite.Name, suite.End.Error)
		}
	}
	return ""
}

// Checks returns the verdicts on one suite.
func (j Judge) Checks(suite *evidence.Suite) []results.Check {
	if suite.End != nil && suite.End.Skipped != "" {
		return []results.Check{{ID: suite.Name, Subject: results.Subject{Suite: suite.Name}, Verdict: results.Skip, Message: suite.End.Skipped}}
	}
	var verdicts []results.Check
	for _, check := range checksOf(suite, j.Standard(suite).Rubrics) {
		for _, finding := range findings(check, suite) {
			verdicts = append(verdicts, j.verdict(suite, check.ID, finding))
		}
	}
	return verdicts
}

// findings keeps one faulty check, which may be a user's, from costing the whole report.
func findings(check checks.Check, suite *evidence.Suite) (found []checks.Finding) {
	defer func() {
		if value := recover(); value != nil {
			found = []checks.Finding{checks.Inconclusive("the check panicked: %v", value)}
		}
	}()
	return check.Judge(suite)
}

func checksOf(suite *evidence.Suite, rubrics []checks.Rubric) []checks.Check {
	var all []checks.Check
	measures := map[workloads.Measure]checks.Measure{}
	for _, rubric := range rubrics {
		all = append(all, rubric.Checks...)
		for _, measure := range rubric.Measures {
			measures[measure.Name] = measure
		}
	}
	for _, c := range suite.Cases {
		for _, threshold := range c.Thresholds {
			if measure, ok := measures[threshold.Measure]; ok {
				all = append(all, checks.Threshold(c, threshold, measure))
			} else {
				all = append(all, unjudged(checks.ThresholdID(threshold), "the suite has no measure "+string(threshold.Measure)))
			}
		}
	}
	for _, id := range suite.Checks {
		if !slices.ContainsFunc(all, func(check checks.Check) bool { return check.ID == id }) {
			all = append(all, unjudged(id, "this check belongs to the program that made the run: judge it there"))
		}
	}
	return all
}

func unjudged(id, why string) checks.Check {
	return checks.Check{ID: id, Judge: func(*evidence.Suite) []checks.Finding {
		return []checks.Finding{checks.Inconclusive("%s", why)}
	}}
}

func (j Judge) verdict(suite *evidence.Suite, id string, finding checks.Finding) results.Check {
	verdict := results.Check{
		ID: id, Subject: results.Subject{Suite: suite.Name},
		Verdict: finding.Verdict, Message: finding.Message, Evidence: finding.Evidence,
	}
	if finding.Case != nil {
		verdict.Subject = subject(finding.Case)
	}
	components := suite.Run.Cluster.Components
	switch finding.Verdict {
	case results.Pass:
		verdict.Fixed = j.Known.In(components, finding.Exposed)
	case results.Fail:
		verdict.Evidence = cmp.Or(verdict.Evidence, evidence.FileName+": suite "+suite.Name)
		for _, defects := range finding.Explanations {
			listed := j.Known.In(components, defects)
			if len(defects) > 0 && len(listed) == len(defects) && (verdict.Defects == nil || len(listed) < len(verdict.Defects)) {
				verdict.Verdict, verdict.Defects = results.Known, listed
			}
		}
	}
	return verdict
}

func subject(c *evidence.Case) results.Subject {
	return results.Subject{Suite: c.Suite.Name, Scenario: c.Scenario, Case: c.Spec.Params}
}
