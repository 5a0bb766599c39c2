package compare

import (
	"io"
	"slices"

	"github.com/startline/startline/internal/render"
)

var verdictInks = map[Verdict]render.Ink{
	Regressed: render.Red, Improved: render.Green, Unchanged: render.Blue, Inconclusive: render.Orange,
}

func (c *Comparison) writeHTML(w io.Writer) error {
	charts := render.Section{Title: "Rounds and intervals"}
	for _, m := range c.Measures {
		if m.decides() {
			charts.Charts = append(charts.Charts, roundsChart(m), c.intervalChart(m))
		}
	}
	doc := c.document(true)
	at := slices.IndexFunc(doc.Sections, func(s render.Section) bool { return s.Title == decidingTitle })
	doc.Sections = slices.Insert(doc.Sections, at+1, charts)
	doc.Sections = append(doc.Sections,
		render.Section{Title: "Base's command", Code: c.Base.Command, Folded: true},
		render.Section{Title: "Head's command", Code: c.Head.Command, Folded: true})
	return doc.HTML(w)
}

func roundsChart(m Measure) render.Chart {
	p := render.NewPlot("round", "trimmed mean")
	side := func(ink render.Ink, name string, rounds []float64) {
		points := make([]render.Point, len(rounds))
		for i, level := range rounds {
			points[i] = render.Point{X: float64(i + 1), Y: level}
		}
		p.Line(ink, points...)
		p.NamedDots(ink, name, points)
	}
	side(render.Blue, "base", m.BaseRounds)
	side(render.Orange, "head", m.HeadRounds)
	p.CountX(max(len(m.BaseRounds), len(m.HeadRounds)))
	p.Include(render.Point{X: 1})
	return p.Chart(m.Suite+": "+render.Titled(m.Name, m.Subject), "The trimmed mean of each round: the samples of the comparison.")
}

// intervalChart draws the difference of a primary measure, and those of its case that explain it.
func (c *Comparison) intervalChart(primary Measure) render.Chart {
	rows := render.NewRows("head less base: slower is to the right")
	draw := func(m Measure) {
		top, bottom := rows.Next(string(m.Name)+" "+render.Signed(m.Difference.Estimate), 10)
		y, ink := (top+bottom)/2, verdictInks[m.Verdict]
		rows.Box(render.Band, render.Point{X: -m.SmallestEffect, Y: top}, render.Point{X: m.SmallestEffect, Y: bottom})
		rows.Line(ink, render.Point{X: m.Difference.Low, Y: y}, render.Point{X: m.Difference.High, Y: y})
		rows.NamedDots(ink, string(m.Verdict), []render.Point{{X: m.Difference.Estimate, Y: y}})
	}
	draw(primary)
	for _, m := range c.Measures {
		if !m.Primary && m.Difference != nil && m.caseKey() == primary.caseKey() {
			draw(m)
		}
	}
	rows.Rule(render.Grey, 0)
	rows.Explain(render.Band, "less than the smallest effect")
	return rows.Chart("Where the time moved", "Each difference with its interval.")
}
