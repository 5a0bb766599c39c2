package compare

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/startline/startline/internal/render"
)

// The reports of a comparison.
const (
	JSONFile     = "comparison.json"
	MarkdownFile = "comparison.md"
	HTMLFile     = "comparison.html"
)

const decidingTitle = "Deciding measures"

var verdictTones = map[Verdict]render.Tone{
	Regressed: render.Bad, Improved: render.Good, Inconclusive: render.Unsure, None: render.Quiet,
}

// Write writes the comparison's reports into dir.
func (c *Comparison) Write(dir string) error {
	return render.WriteFiles(dir,
		render.JSON(JSONFile, c),
		render.File{Name: MarkdownFile, Write: c.document(true).Markdown},
		render.File{Name: HTMLFile, Write: c.writeHTML},
	)
}

// Summary prints the comparison for a terminal. Verbose adds the measures without a verdict.
func (c *Comparison) Summary(w io.Writer, verbose bool) { c.document(verbose).Terminal(w) }

func (c *Comparison) document(verbose bool) render.Document {
	deciding := c.measureSection(decidingTitle, Measure.decides)
	deciding.Remark = c.method()
	doc := render.Document{
		Title:    fmt.Sprintf("kubelet %s against %s on %s", c.Head.Kubelet, c.Base.Kubelet, c.Head.Provider),
		Headline: render.NewHeadline(c.ExitStatus(), c.sentence()),
		Warnings: c.Caveats,
		Sections: []render.Section{
			c.checkSection(Broken, "Broken checks", render.Bad),
			c.checkSection(Unsettled, "Unsettled checks", render.Unsure),
			c.checkSection(StillFailing, "Checks that fail on both sides", render.Noted),
			c.checkSection(Fixed, "Fixed checks", render.Good),
			c.checkSection(Changed, "Other changed checks", render.Quiet),
			deciding,
			c.measureSection("Explaining measures", func(m Measure) bool { return !m.Primary && m.Verdict != None }),
			c.differenceSection(),
		},
	}
	if verbose || !c.judgedLatency() {
		unjudged := c.measureSection("Measures with too few rounds for a verdict",
			func(m Measure) bool { return m.Verdict == None && (verbose || m.Primary) })
		unjudged.Folded = c.judgedLatency()
		if !c.Paired {
			unjudged.Remark = "startline compare --base ... --head ... runs the rounds that a verdict needs."
		}
		doc.Sections = append(doc.Sections, unjudged)
	}
	return doc
}

func (c *Comparison) sentence() string {
	var parts []string
	for _, m := range c.Measures {
		if m.Primary && (m.Verdict == Regressed || m.Verdict == Improved) {
			parts = append(parts, m.sentence())
		}
	}
	if n := c.deciding(Inconclusive); n > 0 {
		parts = append(parts, render.Count(n, "measure")+" inconclusive: more rounds or a quieter machine would settle it")
	}
	if n := c.deciding(Unchanged); n > 0 {
		parts = append(parts, fmt.Sprintf("%s unchanged within %.3g%%", render.Count(n, "measure"), c.SmallestEffect*100))
	}
	if !c.judgedLatency() {
		parts = append(parts, "too few rounds for a latency verdict")
	}
	for _, change := range []Change{Broken, Unsettled, StillFailing, Fixed, Changed} {
		if n := c.changed(change); n > 0 {
			parts = append(parts, render.Count(n, "check")+" "+strings.ReplaceAll(string(change), "-", " "))
		}
	}
	return strings.Join(append(parts, render.Count(c.SameChecks, "check")+" the same"), "; ")
}

func (m Measure) sentence() string {
	text := fmt.Sprintf("%s %s by %s", render.Titled(m.Name, m.Subject), m.Verdict, render.Seconds(math.Abs(m.Difference.Estimate)))
	var moves []string
	for _, move := range m.Moved {
		moves = append(moves, string(move.Phase)+" "+render.Signed(move.Seconds))
	}
	if len(moves) > 0 {
		text += " (" + strings.Join(moves, ", ") + ")"
	}
	return text
}

func (c *Comparison) method() string {
	rounds := "the rounds of two separate runs"
	if c.Paired {
		rounds = "interleaved pairs of rounds"
	}
	return fmt.Sprintf("From %s. These intervals hold together with %g%% confidence. The smallest effect is %.3g%%, and at least %s.",
		rounds, (1-c.Alpha)*100, c.SmallestEffect*100, render.Seconds(Resolution))
}

func (c *Comparison) checkSection(change Change, title string, tone render.Tone) render.Section {
	section := render.Section{Title: title, Tone: tone}
	for _, check := range c.Checks {
		if check.Change != change {
			continue
		}
		item := render.Item{
			Name: render.Titled(check.ID, check.Subject),
			Text: fmt.Sprintf("%s → %s: %s", check.Base, check.Head, check.Message),
		}
		if check.Evidence != "" && change != Fixed {
			item.Details = []string{"head's evidence: " + check.Evidence}
		}
		section.Items = append(section.Items, item)
	}
	return section
}

func (c *Comparison) measureSection(title string, wanted func(Measure) bool) render.Section {
	table := render.Table{Header: []string{"suite", "measure", "rounds", "base", "head", "difference", "interval", "verdict"}, TextColumns: 2}
	for _, m := range c.Measures {
		if !wanted(m) {
			continue
		}
		difference, interval := m.Head-m.Base, ""
		if d := m.Difference; d != nil {
			difference, interval = d.Estimate, render.Signed(d.Low)+" to "+render.Signed(d.High)
		}
		table.Add(verdictTones[m.Verdict], m.Suite, render.Titled(m.Name, m.Subject),
			strconv.Itoa(max(1, min(len(m.BaseRounds), len(m.HeadRounds)))),
			render.Seconds(m.Base), render.Seconds(m.Head), render.Signed(difference), interval, string(m.Verdict))
	}
	return render.Section{Title: title, Table: table}
}

func (c *Comparison) differenceSection() render.Section {
	section := render.Section{Title: "From base to head"}
	for _, difference := range c.Differences {
		section.Items = append(section.Items, render.Item{Name: difference})
	}
	return section
}
