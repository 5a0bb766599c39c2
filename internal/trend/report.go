package trend

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/startline/startline/internal/render"
)

// The reports of a trend.
const (
	JSONFile     = "trend.json"
	MarkdownFile = "trend.md"
	HTMLFile     = "trend.html"
)

// Write writes the trend's reports into dir.
func (t *Trend) Write(dir string) error {
	return render.WriteFiles(dir,
		render.JSON(JSONFile, t),
		render.File{Name: MarkdownFile, Write: t.document().Markdown},
		render.File{Name: HTMLFile, Write: t.writeHTML},
	)
}

// Summary prints the trend for a terminal.
func (t *Trend) Summary(w io.Writer) { t.document().Terminal(w) }

// event is a step or a turn, in words.
type event struct {
	Onset
	lane *Lane
	text string
}

// events returns every change, the newest first.
func (t *Trend) events() []event {
	var events []event
	for _, lane := range t.Lanes {
		for _, s := range lane.Series {
			for _, step := range s.Steps {
				events = append(events, event{step.Onset, lane, s.Suite + ": " + render.Labelled(s.Name, s.Label) + " " + step.String()})
			}
		}
		for _, h := range lane.Checks {
			if turn := h.Latest; turn != nil {
				events = append(events, event{turn.Onset, lane, fmt.Sprintf("%s %s → %s", render.Labelled(h.ID, h.Label), turn.Before, turn.After)})
			}
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return b.FirstRun.Started.Compare(a.FirstRun.Started) })
	return events
}

// String gives both levels and the relative change.
func (s Step) String() string {
	text := render.Seconds(s.Before) + " → " + render.Seconds(s.After)
	if s.Before > 0 {
		text += fmt.Sprintf(" (%+.0f%%)", (s.After/s.Before-1)*100)
	}
	return text
}

func (t *Trend) document() render.Document {
	var regressions, others []event
	for _, e := range t.events() {
		if e.Regression {
			regressions = append(regressions, e)
		} else {
			others = append(others, e)
		}
	}
	gaps := render.Section{Title: "Gaps in the history", Tone: render.Unsure}
	if len(t.Damaged) > 0 {
		gaps.Items = append(gaps.Items, render.Item{Name: "unreadable runs", Details: t.Damaged})
	}
	var warnings []string
	runs, longest := 0, 0
	for _, lane := range t.Lanes {
		runs, longest = runs+len(lane.Runs), max(longest, len(lane.Runs))
		if len(lane.Gaps) > 0 {
			gaps.Items = append(gaps.Items, render.Item{Name: lane.Name, Details: lane.Gaps})
		}
		if lane.Runs[0].result.Environment.Simulated {
			warnings = append(warnings, "Simulated nodes: no kubelet started the pods of "+lane.Name)
		}
	}
	if longest < usefulRuns {
		warnings = append(warnings, fmt.Sprintf("Too short a history: finding a change in a measure takes about %d runs", usefulRuns))
	}

	sentence := fmt.Sprintf("%s confirmed and %s in %s",
		render.Count(len(regressions), "regression"), render.Count(len(others), "other change"), render.Count(runs, "run"))
	return render.Document{
		Title:    "trend of " + render.Count(runs, "run"),
		Headline: render.NewHeadline(t.ExitStatus(), sentence),
		Warnings: warnings,
		Sections: []render.Section{
			{Title: "Regressions", Tone: render.Bad, Items: eventItems(regressions)},
			{Title: "Other changes", Items: eventItems(others)},
			gaps,
		},
	}
}

// eventItems makes one item of all that changed at the same run.
func eventItems(events []event) []render.Item {
	var items []render.Item
	index := map[*Run]int{}
	for _, e := range events {
		if _, ok := index[e.FirstRun]; !ok {
			index[e.FirstRun] = len(items)
			items = append(items, render.Item{
				Name: fmt.Sprintf("%s on %s, first in %s", date(e.FirstRun), e.lane.Name, e.FirstRun.Dir),
				Text: "changed there: " + cmp.Or(strings.Join(e.Differences, "; "), "no recorded version or setting"),
			})
		}
		item := &items[index[e.FirstRun]]
		item.Details = append(item.Details, e.text)
	}
	return items
}
