package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

const (
	rowsPerChart   = 10
	chartsPerTitle = 6
)

// podCase is the pods of one case.
type podCase struct {
	results.Subject
	pods []*results.Pod
}

// chartSections returns the charts that sum a run up, and those that show its pods.
func chartSections(r *results.Result) (overview render.Section, pods []render.Section) {
	cases := groupPods(r.Pods)
	measureTitle := func(m results.Measure) string { return m.Suite + ": " + string(m.Name) }
	overview = render.Section{Title: "Promised, reported and measured", Charts: slices.Concat(
		chartEach(distributed(r), len(render.Palette), measureTitle, distributionChart),
		kubeletCharts(cases),
		kueueCharts(r.Measures))}

	started := having(cases, workloads.MeasureStartup)
	slices.SortStableFunc(started, func(a, b podCase) int { return cmp.Compare(len(b.pods), len(a.pods)) })
	return overview, []render.Section{
		{Title: "Where the time goes", Charts: chartEach(started, rowsPerChart, podCase.suite, waterfallChart)},
		{Title: "Start order and first probes", Charts: slices.Concat(
			chartEach(byPriority(having(cases, results.StartRank)), rowsPerChart, podCase.suite, orderChart),
			chartEach(having(cases, workloads.MeasureFirstProbe), rowsPerChart, podCase.suite, probeChart))},
	}
}

// chartEach draws the cases that share a title together, so many to a chart.
func chartEach[T any](cases []T, perChart int, titleOf func(T) string, draw func(title string, cases []T) render.Chart) []render.Chart {
	var titles []string
	groups := map[string][]T{}
	for _, c := range cases {
		title := titleOf(c)
		if groups[title] == nil {
			titles = append(titles, title)
		}
		groups[title] = append(groups[title], c)
	}
	var charts []render.Chart
	for _, title := range titles {
		group := groups[title]
		drawn := min(len(group), perChart*chartsPerTitle)
		for few := range slices.Chunk(group[:drawn], perChart) {
			charts = append(charts, draw(title, few))
		}
		if drawn < len(group) {
			charts[len(charts)-1].Caption += fmt.Sprintf(" Not drawn, but in %s: %s.", PodsFile, render.Count(len(group)-drawn, "more case"))
		}
	}
	return charts
}

func groupPods(pods []results.Pod) []podCase {
	var cases []podCase
	index := map[*results.Subject]int{}
	for i := range pods {
		subject := pods[i].Subject
		at, ok := index[subject]
		if !ok {
			at, index[subject] = len(cases), len(cases)
			cases = append(cases, podCase{Subject: *subject})
		}
		cases[at].pods = append(cases[at].pods, &pods[i])
	}
	return cases
}

// having keeps the pods that have a measure, in its order, and the cases that have such pods.
func having(cases []podCase, measure workloads.Measure) []podCase {
	var kept []podCase
	for _, c := range cases {
		c.pods = slices.DeleteFunc(slices.Clone(c.pods), func(pod *results.Pod) bool {
			_, ok := pod.Value(measure)
			return !ok
		})
		slices.SortFunc(c.pods, func(a, b *results.Pod) int { return cmp.Compare(valueOf(a, measure), valueOf(b, measure)) })
		if len(c.pods) > 0 {
			kept = append(kept, c)
		}
	}
	return kept
}

// valueOf is for a pod that is known to have the measure.
func valueOf(pod *results.Pod, measure workloads.Measure) float64 {
	seconds, _ := pod.Value(measure)
	return seconds
}

func (c podCase) suite() string { return c.Suite }

func caseName(subject results.Subject) string { return cmp.Or(subject.Label(), "default case") }

// evenly returns at most n of the items, evenly spaced, the first and the last among them.
func evenly[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/(n-1)]
	}
	return picked
}
