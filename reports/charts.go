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
	casesPerChart    = 6
	chartsPerSection = 24
)

// podCase is the pods of one case.
type podCase struct {
	results.Subject
	pods []*results.Pod
}

func chartSections(r *results.Result) []render.Section {
	cases := groupPods(r.Pods)
	return []render.Section{
		chartSection("Reported against measured", slices.Concat(kubeletCharts(cases), kueueCharts(r.Measures))),
		chartSection("Distributions", chartEach(distributed(r), func(m results.Measure) string {
			return m.Suite + ": " + string(m.Name)
		}, distributionChart)),
		chartSection("Where the time goes", chartEach(having(cases, workloads.MeasureStartup), podCase.suite, waterfallChart)),
		chartSection("Start order and first probes", slices.Concat(
			chartEach(byPriority(having(cases, results.StartRank)), podCase.suite, orderChart),
			chartEach(having(cases, workloads.MeasureFirstProbe), podCase.suite, probeChart))),
	}
}

func chartSection(title string, charts []render.Chart) render.Section {
	section := render.Section{Title: title, Charts: charts}
	if len(charts) > chartsPerSection {
		section.Charts = charts[:chartsPerSection]
		section.Remark = fmt.Sprintf("Only the first %d charts are drawn: %s has every pod.", chartsPerSection, PodsFile)
	}
	return section
}

// chartEach draws the items that share a title together, a few to a chart. It
// stops one past what a section shows.
func chartEach[T any](items []T, titleOf func(T) string, draw func(title string, items []T) render.Chart) []render.Chart {
	var titles []string
	groups := map[string][]T{}
	for _, item := range items {
		title := titleOf(item)
		if groups[title] == nil {
			titles = append(titles, title)
		}
		groups[title] = append(groups[title], item)
	}
	var charts []render.Chart
	for _, title := range titles {
		for few := range slices.Chunk(groups[title], casesPerChart) {
			if len(charts) > chartsPerSection {
				return charts
			}
			charts = append(charts, draw(title, few))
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
