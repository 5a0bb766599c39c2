package checks

import (
	"fmt"
	"slices"

	"github.com/startline/startline/results"
)

// Combine makes a case's finding from those of its parts, such as its pods.
//
// It fails if any part does, and is then explained only by defects that explain
// every failing part. Otherwise it passes if at least half of the parts do, and
// says how many could not be judged: a moment of noise costs the parts that it
// touched, not the case.
func Combine(unit string, parts []Finding) Finding {
	byVerdict := map[results.Verdict][]Finding{}
	for _, part := range parts {
		byVerdict[part.Verdict] = append(byVerdict[part.Verdict], part)
	}
	failed, passed, unclear := byVerdict[results.Fail], byVerdict[results.Pass], byVerdict[results.Inconclusive]
	var whole Finding
	var alike int
	switch {
	case len(parts) == 0:
		return Inconclusive("there are no %s to judge", unit)
	case len(failed) > 0:
		whole, alike = combineFailures(failed), len(failed)
	case len(unclear) > len(passed):
		whole, alike = unclear[0], len(unclear)
	case len(passed) > 0:
		whole, alike = passed[0], len(passed)
	default:
		return parts[0]
	}
	if len(parts) > 1 {
		whole.Message += fmt.Sprintf(" (%d of %d %s", alike, len(parts), unit)
		if whole.Verdict == results.Pass && len(unclear) > 0 {
			whole.Message += "; of another, " + unclear[0].Message
		}
		whole.Message += ")"
	}
	return whole
}

func combineFailures(failed []Finding) Finding {
	explanations := [][]string{nil}
	for _, part := range failed {
		if part.Unexplained() {
			return part
		}
		var joined [][]string
		for _, sofar := range explanations {
			for _, defects := range part.Explanations {
				union := slices.Compact(slices.Sorted(slices.Values(slices.Concat(sofar, defects))))
				if !slices.ContainsFunc(joined, func(other []string) bool { return slices.Equal(other, union) }) {
					joined = append(joined, union)
				}
			}
		}
		explanations = joined
	}
	whole := failed[0]
	whole.Explanations = explanations
	return whole
}
