package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/startline/startline/results"
)

// Change is what became of a check.
type Change string

// The changes.
const (
	Same         Change = ""
	Broken       Change = "broken"        // head is worse
	Fixed        Change = "fixed"         // head passes, and base did not
	Unsettled    Change = "unsettled"     // a side lacks the verdict that would tell
	StillFailing Change = "still-failing" // both fail
	Changed      Change = "changed"       // anything else
)

// Absent stands for the verdict of a check that a side did not make.
const Absent results.Verdict = "absent"

// Check is a check that changed, or that holds the comparison up.
type Check struct {
	ID string `json:"id"`
	results.Subject
	Base   results.Verdict `json:"base"`
	Head   results.Verdict `json:"head"`
	Change Change          `json:"change"`
	// Message and Evidence are head's, unless it is absent there.
	Message  string `json:"message"`
	Evidence string `json:"evidence,omitempty"`
}

// byChance reports whether a check shows its known defect only in some runs of the same build.
func byChance(check Key) bool {
	has := func(param string) bool { return strings.Contains(check.Label, param) }
	switch check.Name {
	case "sli.timely", "sli.short-lived": // the kubelet must lose a race
		return true
	case "sli.accuracy": // some pod must come well after the turn of a second
		return true
	case "probe.prompt": // a young kubelet first sleeps at random
		return !has("kubeletAge=settled")
	case "restart.stays-ready": // a lapse of readiness alone can be too short for the API to show
		return has("probe=readiness")
	case "gate.metric-count", "gate.metric-value": // a patch must meet a conflict
		return has("gate=topology") && has("group=")
	}
	return false
}

// ChangeOf says what it means that a check went from one verdict to another.
func ChangeOf(check Key, base, head results.Verdict) Change {
	holds := func(v results.Verdict) bool { return v == results.Pass || v == results.Known }
	missing := func(v results.Verdict) bool { return v == results.Skip || v == Absent }
	switch {
	case head == results.Inconclusive, base == results.Inconclusive && head == results.Fail, !missing(base) && missing(head):
		return Unsettled
	case base == results.Fail && head == results.Fail:
		return StillFailing
	case base == head, missing(base) && missing(head), byChance(check) && holds(base) && holds(head):
		return Same
	case head == results.Fail, base == results.Pass && head == results.Known:
		return Broken
	case head == results.Pass && (base == results.Fail || base == results.Known):
		return Fixed
	default:
		return Changed
	}
}

// compareChecks returns the checks that are not the same, and the number that are.
func compareChecks(base, head *results.Result) (checks []Check, same int) {
	checks = []Check{}
	add := func(check results.Check, was, is results.Verdict) {
		if change := ChangeOf(KeyOf(check.ID, check.Subject), was, is); change != Same {
			checks = append(checks, Check{check.ID, check.Subject, was, is, change, check.Message, check.Evidence})
		} else if is != results.Skip && is != Absent {
			same++
		}
	}
	inBase, inHead := Verdicts(base), Verdicts(head)
	for _, check := range head.Checks {
		if key := KeyOf(check.ID, check.Subject); inHead[key] == check.Verdict {
			add(check, cmp.Or(inBase[key], Absent), check.Verdict)
		}
	}
	for _, check := range base.Checks {
		if inHead[KeyOf(check.ID, check.Subject)] == "" {
			was := check.Verdict
			check.Message, check.Evidence = "head did not make this check", ""
			add(check, was, Absent)
		}
	}
	return checks, same
}

// Verdicts returns a run's verdict on each check: the gravest, if it made the check more than once.
func Verdicts(r *results.Result) map[Key]results.Verdict {
	verdicts := make(map[Key]results.Verdict, len(r.Checks))
	for _, check := range r.Checks {
		key := KeyOf(check.ID, check.Subject)
		if earlier, ok := verdicts[key]; !ok || slices.Index(results.Verdicts, check.Verdict) < slices.Index(results.Verdicts, earlier) {
			verdicts[key] = check.Verdict
		}
	}
	return verdicts
}
