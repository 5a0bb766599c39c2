package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// manyPods is enough for a distribution to have a shape.
const manyPods = 20

// distributed returns the measures with a threshold or, of a suite that has none, the main ones of many pods.
func distributed(r *results.Result) []results.Measure {
	bounded := map[string]bool{}
	for _, m := range r.Measures {
		bounded[m.Suite] = bounded[m.Suite] || len(m.Limits) > 0
	}
	return slices.DeleteFunc(slices.Clone(r.Measures), func(m results.Measure) bool {
		wanted := len(m.Limits) > 0 || !bounded[m.Suite] && m.N >= manyPods && r.IsMain(m)
		return !wanted || len(m.Samples) == 0 || results.OfRanks(m.Name)
	})
}

func distributionChart(title string, measures []results.Measure) render.Chart {
	const steps = 200
	p := render.NewPlot(string(measures[0].Name), "pods done")
	low, high := math.Inf(1), 0.0
	var limits []results.Limit
	for i, m := range measures {
		points := []render.Point{{X: m.Samples[0]}}
		for rank, sample := range m.Samples {
			points = append(points, render.Point{X: sample, Y: float64(rank+1) / float64(len(m.Samples))})
		}
		p.Line(render.Palette[i], evenly(points, steps)...)
		p.Explain(render.Palette[i], fmt.Sprintf("%s (%s)", caseName(m.Subject), render.Count(m.N, "pod")))
		low, high = min(low, m.Samples[0]), max(high, m.Max)
		limits = append(limits, m.Limits...)
	}

	caption := "The share of pods done within each time."
	if len(limits) > 0 {
		caption += " To meet a threshold, a curve passes left of its red dot."
	}
	for _, limit := range limits {
		corner := render.Point{X: limit.Max, Y: limit.Quantile}
		p.Guide(render.Red, render.Point{X: limit.Max}, corner)
		p.NamedDots(render.Red, limitsText([]results.Limit{limit}), []render.Point{corner})
		low, high = min(low, limit.Max), max(high, limit.Max)
	}
	if low > 0 && high > 15*low {
		p.LogX()
	} else {
		p.Include(render.Point{})
	}
	p.PercentY()
	return p.Chart(title, caption)
}

// kubeletCharts draws the kubelet's samples against ours, if it gave any.
func kubeletCharts(cases []podCase) []render.Chart {
	const near = 0.25
	var agreeing, apart []render.Point
	highest := 0.0
	for _, c := range cases {
		for _, pod := range c.pods {
			ours, measured := pod.Value(results.ExpectedSLI)
			theirs, reported := pod.Value(results.KubeletSLI)
			if !measured || !reported {
				continue
			}
			highest = max(highest, ours, theirs)
			if point := (render.Point{X: ours, Y: theirs}); math.Abs(theirs-ours) <= near {
				agreeing = append(agreeing, point)
			} else {
				apart = append(apart, point)
			}
		}
	}
	if len(agreeing)+len(apart) == 0 {
		return nil
	}
	p := render.NewPlot("measured, from the same rounded creation time", "reported by the kubelet")
	p.Guide(render.Grey, render.Point{}, render.Point{X: highest, Y: highest})
	p.NamedDots(render.Blue, fmt.Sprintf("within %g s (%s)", near, render.Count(len(agreeing), "pod")), agreeing)
	p.NamedDots(render.Red, fmt.Sprintf("further apart (%s)", render.Count(len(apart), "pod")), apart)
	return []render.Chart{p.Chart("The kubelet's startup SLI", "A true sample lies on the dashed line.")}
}

// kueueCharts draws the mean of Kueue's histogram beside ours, case by case.
func kueueCharts(measures []results.Measure) []render.Chart {
	type pair struct {
		ours   results.Measure
		theirs float64
	}
	var pairs []pair
	for _, theirs := range measures {
		if theirs.Name != results.KueueGateRemoval {
			continue
		}
		for _, ours := range measures {
			if ours.Name == workloads.MeasureGateRemoval && ours.Suite == theirs.Suite && ours.Label() == theirs.Label() {
				pairs = append(pairs, pair{ours, theirs.Mean})
			}
		}
	}
	return chartEach(pairs, rowsPerChart, func(pair) string { return "Kueue's gate removal time" }, func(title string, pairs []pair) render.Chart {
		rows := render.NewRows("mean time from admission until the gate is gone")
		for _, p := range pairs {
			top, bottom := rows.Next(fmt.Sprintf("%s: measured %s, reported %s",
				caseName(p.ours.Subject), render.Seconds(p.ours.Mean), render.Seconds(p.theirs)), 20)
			middle := (top + bottom) / 2
			rows.Box(render.Blue, render.Point{Y: top}, render.Point{X: p.ours.Mean, Y: middle + 0.5})
			rows.Box(render.Orange, render.Point{Y: middle - 0.5}, render.Point{X: p.theirs, Y: bottom})
		}
		rows.Explain(render.Blue, "measured")
		rows.Explain(render.Orange, "reported by Kueue")
		return rows.Chart(title, "If the metric is true, the two bars of a case are equal.")
	})
}
