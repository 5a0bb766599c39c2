package workloads

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is one fault in a scenario or manifest. [Load], [Parse] and
// [Scenario.Validate] return all that they find, joined by [errors.Join].
type Problem struct {
	// File and Line are unset for a scenario that was written in Go.
	File string
	Line int
	// Field is a path such as matrix.probePeriod[1].
	Field   string
	Message string
}

func (p Problem) Error() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	parts := slices.DeleteFunc([]string{place, p.Field, p.Message}, func(part string) bool { return part == "" })
	return strings.Join(parts, ": ")
}

type problems []Problem

// maxProblems is more than anyone reads, and bounds the work on a hopeless file.
const maxProblems = 100

func (ps problems) full() bool { return len(ps) >= maxProblems }

func (ps *problems) add(field, format string, args ...any) { ps.addAt(0, field, format, args...) }

func (ps *problems) addAt(line int, field, format string, args ...any) {
	if !ps.full() {
		*ps = append(*ps, Problem{Line: line, Field: field, Message: fmt.Sprintf(format, args...)})
	}
}

func (ps problems) err() error {
	errs := make([]error, len(ps))
	for i, p := range ps {
		errs[i] = p
	}
	if ps.full() {
		errs = append(errs, fmt.Errorf("stopped after %d problems", maxProblems))
	}
	return errors.Join(errs...)
}

func child(path, name string) string { return strings.TrimPrefix(path+"."+name, ".") }

func element(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// quote shows the user's text without its control characters, and briefly.
func quote(text string) string { return fmt.Sprintf("%.64q", text) }

// suggest names what the user probably meant, or else every choice.
func suggest(typed string, valid []string) string {
	if name, ok := nearest(typed, valid); ok {
		return fmt.Sprintf("did you mean %s?", name)
	}
	return "want one of " + strings.Join(valid, ", ")
}

// nearest returns the valid name that is fewest edits away, if that is near.
func nearest(typed string, valid []string) (name string, ok bool) {
	typed = strings.ToLower(typed)
	edits := func(name string) int { return levenshtein.ComputeDistance(typed, strings.ToLower(name)) }
	name = slices.MinFunc(valid, func(a, b string) int { return edits(a) - edits(b) })
	return name, edits(name) <= max(2, len(name)*2/5)
}

// canonical returns the valid name that differs from the typed one in letter case at most.
func canonical(typed string, valid []string) (name string, ok bool) {
	i := slices.IndexFunc(valid, func(name string) bool { return strings.EqualFold(name, typed) })
	if i < 0 {
		return typed, false
	}
	return valid[i], true
}
