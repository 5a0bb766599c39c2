package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
)

// briefMeasuresPerSuite keeps a brief report's table on one screen.
const briefMeasuresPerSuite = 4

// document says what a run found, gravest first.
func document(r *results.Result, verbose bool) render.Document {
	doc := render.Document{
		Title:    title(r),
		Headline: headline(r),
		Warnings: r.Caveats(),
		Sections: []render.Section{
			checkSection(r, results.Fail, "Failed"),
			checkSection(r, results.Inconclusive, "Inconclusive"),
			knownSection(r, verbose),
			fixedSection(r, verbose),
			skipSection(r),
			noteSection(r),
		},
	}
	if verbose {
		doc.Sections = append(doc.Sections, checkSection(r, results.Pass, "Passed"))
	}
	doc.Sections = append(doc.Sections, measureSection(r, verbose))
	return doc
}

func title(r *results.Result) string {
	return fmt.Sprintf("kubelet %s on %s", cmp.Or(r.Environment.Kubelet, "of unknown version"), r.Environment.Provider)
}

func headline(r *results.Result) render.Headline {
	sentence := r.Tally() + " in " + render.Seconds(r.Seconds)
	if r.Strict && r.Count(results.Known) > 0 {
		sentence += "; --strict fails known defects"
	}
	for _, problem := range runProblems(r) {
		sentence += "; " + problem.text
	}
	return render.NewHeadline(r.ExitStatus(), sentence)
}

// runProblem keeps a run from passing, though no check says so.
type runProblem struct{ id, text string }

func runProblems(r *results.Result) []runProblem {
	var problems []runProblem
	if r.Incomplete != "" {
		problems = append(problems, runProblem{"run.complete", "the run is incomplete"})
	}
	for _, suite := range r.Suites {
		if suite.Named && suite.Skipped != "" {
			problems = append(problems, runProblem{"run.suite-" + suite.Name, "suite " + suite.Name + " was asked for but skipped"})
		}
	}
	if r.Count(results.Skip) == len(r.Checks) {
		problems = append(problems, runProblem{"run.judged", "nothing was judged"})
	}
	return problems
}

func checkSection(r *results.Result, verdict results.Verdict, heading string) render.Section {
	section := render.Section{Tone: render.VerdictTone(verdict), Folded: verdict == results.Pass}
	for _, check := range r.Checks {
		if check.Verdict != verdict {
			continue
		}
		item := render.Item{Name: render.Titled(check.ID, check.Subject), Text: check.Message}
		if check.Evidence != "" && verdict != results.Pass {
			item.Details = []string{"evidence: " + check.Evidence}
		}
		section.Items = append(section.Items, item)
	}
	section.Title = fmt.Sprintf("%s (%d)", heading, len(section.Items))
	return section
}

func knownSection(r *results.Result, verbose bool) render.Section {
	section := render.Section{
		Title: "Known upstream defects",
		Tone:  render.Noted,
		Items: defectItems(r, verbose, func(check results.Check) []results.Defect { return check.Defects }),
	}
	if r.Strict {
		section.Title, section.Tone = section.Title+", which --strict fails", render.Bad
	}
	return section
}

func fixedSection(r *results.Result, verbose bool) render.Section {
	return render.Section{
		Title: "Fixed: listed defects that no longer show",
		Tone:  render.Good,
		Items: defectItems(r, verbose, func(check results.Check) []results.Defect { return check.Fixed }),
	}
}

// defectItems lists each defect once, with the first check that names it or, if verbose, all of them.
func defectItems(r *results.Result, verbose bool, defectsOf func(results.Check) []results.Defect) []render.Item {
	var items []render.Item
	for _, check := range r.Checks {
		for _, defect := range defectsOf(check) {
			i := slices.IndexFunc(items, func(item render.Item) bool { return item.Name == defect.ID })
			if i < 0 {
				i, items = len(items), append(items, render.Item{Name: defect.ID, Text: defect.Summary, Link: defect.Link})
			}
			detail := render.Titled(check.ID, check.Subject) + ": " + check.Message
			if check.Verdict == results.Known && check.Evidence != "" && (verbose || r.Strict) {
				detail += " (" + check.Evidence + ")"
			}
			items[i].Details = append(items[i].Details, detail)
		}
	}
	for i, item := range items {
		if more := len(item.Details) - 1; more > 0 && !verbose {
			items[i].Details = []string{item.Details[0], "and " + render.Count(more, "more check")}
		}
	}
	return items
}

// skipSection lists skipped suites, and skipped checks by their reason.
func skipSection(r *results.Result) render.Section {
	var reasons []string
	names := map[string][]string{}
	add := func(name, reason string) {
		if names[reason] == nil {
			reasons = append(reasons, reason)
		}
		if !slices.Contains(names[reason], name) {
			names[reason] = append(names[reason], name)
		}
	}
	for _, suite := range r.Suites {
		if suite.Skipped != "" {
			add(suite.Name, suite.Skipped)
		}
	}
	for _, check := range r.Checks {
		if check.Verdict == results.Skip {
			add(check.ID, check.Message)
		}
	}
	section := render.Section{Title: "Skipped", Tone: render.Quiet}
	for _, reason := range reasons {
		section.Items = append(section.Items, render.Item{Name: strings.Join(names[reason], ", "), Text: reason})
	}
	return section
}

func noteSection(r *results.Result) render.Section {
	section := render.Section{Title: "Notes"}
	for _, note := range r.Notes {
		section.Items = append(section.Items, render.Item{Name: render.Titled(cmp.Or(note.Suite, "run"), note.Subject), Text: note.Text})
	}
	return section
}

func measureSection(r *results.Result, all bool) render.Section {
	section := render.Section{Title: "Measures", Table: render.Table{
		Header: []string{"suite", "measure", "n", "p50", "p90", "p99", "max", "limit"}, TextColumns: 2,
	}}
	shown := map[string]int{}
	for _, m := range r.Measures {
		if !all && len(m.Limits) == 0 && (!r.IsMain(m) || shown[m.Suite] >= briefMeasuresPerSuite) {
			continue
		}
		shown[m.Suite]++
		value := func(v float64) string { return render.Value(m.Name, v) }
		section.Table.Add("", m.Suite, render.Titled(m.Name, m.Subject), strconv.Itoa(m.N),
			value(m.P50), value(m.P90), value(m.P99), value(m.Max), limitsText(m.Limits))
	}
	if more := len(r.Measures) - len(section.Table.Rows); more > 0 {
		section.Remark = fmt.Sprintf("%d more in %s", more, HTMLFile)
	}
	return section
}

func limitsText(limits []results.Limit) string {
	texts := make([]string, len(limits))
	for i, limit := range limits {
		texts[i] = fmt.Sprintf("%s ≤ %g s", render.Quantile(limit.Quantile), limit.Max)
	}
	return strings.Join(texts, ", ")
}
