package trend

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/startline/startline/internal/render"
)

// pointsPerChart is about a point for every two pixels. A longer series is drawn by the medians of groups of runs.
const pointsPerChart = 200

func (t *Trend) writeHTML(w io.Writer) error {
	doc := t.document()
	for _, lane := range t.Lanes {
		doc.Sections = append(doc.Sections, lane.sections()...)
	}
	return doc.HTML(w)
}

// sections puts what moved first, and folds away what only explains or never changed.
func (l *Lane) sections() []render.Section {
	const legend = "Oldest run first. Green is pass, red fail, purple known, amber inconclusive and grey skipped or absent."
	moved := render.Section{Title: l.Name + ": measures that moved"}
	primary := render.Section{Title: l.Name + ": main measures"}
	others := render.Section{Title: l.Name + ": other measures", Folded: true}
	varied := render.Section{Title: l.Name + ": verdicts that varied", Remark: legend}
	steady := render.Section{Title: l.Name + ": steady verdicts", Remark: legend, Folded: true}

	dates := make([]time.Time, len(l.Runs))
	for i, run := range l.Runs {
		dates[i] = run.Started
	}
	for _, s := range l.Series {
		section := &others
		if len(s.Steps) > 0 {
			section = &moved
		} else if s.Primary {
			section = &primary
		}
		section.Charts = append(section.Charts, s.chart(dates))
	}
	for _, h := range l.Checks {
		section := &steady
		if len(h.Spans) > 1 {
			section = &varied
		}
		section.Strips = append(section.Strips, l.strip(h))
	}
	return []render.Section{moved, varied, primary, others, steady}
}

func (s *Series) chart(dates []time.Time) render.Chart {
	p := render.NewPlot("", "p50")
	var points []render.Point
	group := (len(s.Medians)-1)/pointsPerChart + 1
	for i := 0; i < len(s.Medians); i += group {
		end := min(i+group, len(s.Medians))
		points = append(points, render.Point{X: float64(s.Runs[(i+end)/2]), Y: quantile(0.5, s.Medians[i:end])})
	}
	p.Line(render.Blue, points...)
	p.Dots(render.Blue, points[len(points)-1])
	p.Include(render.Point{})

	captions := []string{"Latest " + render.Seconds(s.Medians[len(s.Medians)-1]) + "."}
	for _, step := range s.Steps {
		ink := render.Green
		if step.After > step.Before {
			ink = render.Red
		}
		x := float64(s.Runs[step.at])
		p.Guide(ink, render.Point{X: x}, render.Point{X: x, Y: slices.Max(s.Medians)})
		captions = append(captions, fmt.Sprintf("%s on %s.", step, date(step.FirstRun)))
	}
	p.DatesX(dates)
	return p.Chart(s.Suite+": "+render.Labelled(s.Name, s.Label), strings.Join(captions, " "))
}

func (l *Lane) strip(h History) render.Strip {
	strip := render.Strip{Name: render.Labelled(h.ID, h.Label)}
	first := 0
	for _, span := range h.Spans {
		text := fmt.Sprintf("%s: %s from %s", span.Verdict, render.Count(span.Runs, "run"), date(l.Runs[first]))
		strip.Spans = append(strip.Spans, render.Span{Tone: render.VerdictTone(span.Verdict), Weight: span.Runs, Text: text})
		first += span.Runs
	}
	return strip
}
