// Package checks judges evidence.
//
// A [Check] is a pure function from a suite's evidence to findings. This
// package has what every check builds on, and the measures and the check that
// apply to any pod. Those of each suite are in the packages below it.
package checks

import (
	"fmt"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
)

// Check is one guarantee and the function that judges it.
type Check struct {
	// ID is like "sli.init-excluded".
	ID string
	// Summary states the guarantee in a sentence.
	Summary string
	// Judge returns a finding for each case that the check applies to.
	Judge func(*evidence.Suite) []Finding
}

// Rubric is the checks and the measures of one subject.
type Rubric struct {
	Checks   []Check
	Measures []Measure
	// Notes, which may be nil, says things about a case that no verdict rests on.
	Notes func(*evidence.Case) []string
}

// Finding is what a check makes of the evidence. It is never [results.Known]:
// only the list of known defects makes it so.
type Finding struct {
	// Case is nil in a finding about the whole suite.
	Case    *evidence.Case
	Verdict results.Verdict
	Message string
	// Evidence says which records to look at.
	Evidence string
	// Explanations are the sets of defects that each predict just what failed.
	Explanations [][]string
	// Exposed are the defects that would have made this passing check fail.
	Exposed []string
}

// Pass says that the evidence shows that the guarantee holds.
func Pass(format string, args ...any) Finding { return finding(results.Pass, format, args...) }

// Fail says that the evidence shows that it does not. The message gives what
// was observed and what was expected.
func Fail(format string, args ...any) Finding { return finding(results.Fail, format, args...) }

// Inconclusive says that the evidence cannot tell, and what would settle it.
func Inconclusive(format string, args ...any) Finding {
	return finding(results.Inconclusive, format, args...)
}

// Skip says which ability or component the cluster lacks.
func Skip(format string, args ...any) Finding { return finding(results.Skip, format, args...) }

func finding(verdict results.Verdict, format string, args ...any) Finding {
	return Finding{Verdict: verdict, Message: fmt.Sprintf(format, args...)}
}

// On points the reader to a pod's records.
func (f Finding) On(pod *evidence.Pod) Finding { return f.See("pod " + pod.Name) }

// See points the reader to some records.
func (f Finding) See(records string) Finding {
	f.Evidence = evidence.FileName + ": " + records
	return f
}

// ExplainedBy adds a set of defects that, together, predict all that failed.
func (f Finding) ExplainedBy(defects ...string) Finding {
	f.Explanations = append(f.Explanations, defects)
	return f
}

// Unexplained reports whether this is a failure that no defect predicts.
func (f Finding) Unexplained() bool { return f.Verdict == results.Fail && len(f.Explanations) == 0 }

// Exposing names defects that always fail this check on this case.
func (f Finding) Exposing(defects ...string) Finding {
	f.Exposed = append(f.Exposed, defects...)
	return f
}

// PerCase makes a check's Judge from a function of one case. It answers by
// itself for a case that was skipped, or cut off before its end.
func PerCase(applies func(*evidence.Case) bool, judge func(*evidence.Case) Finding) func(*evidence.Suite) []Finding {
	return func(suite *evidence.Suite) []Finding {
		var findings []Finding
		for _, c := range suite.Cases {
			if !applies(c) {
				continue
			}
			var found Finding
			switch {
			case c.Skipped != "":
				found = Skip("%s", c.Skipped)
			case cutOff(c):
				found = Inconclusive("the run ended before this case did: run it again")
			default:
				found = judge(c)
			}
			found.Case = c
			findings = append(findings, found)
		}
		return findings
	}
}

func cutOff(c *evidence.Case) bool {
	if len(c.Suite.Batches) == 0 {
		return true
	}
	if len(c.Pods) == 0 {
		// Either its turn never came, or it is a case without pods.
		return c.Suite.End == nil || c.Suite.End.Error != ""
	}
	return c.Pods[len(c.Pods)-1].Batch.End == nil
}

// Witnessed reports whether a case's pods ran the witness on a real kubelet.
func Witnessed(c *evidence.Case) bool {
	return !c.Own && !c.Unbound && !c.Suite.Run.Cluster.Simulated
}
