package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// podRows gives each case a row and each pod a lane in it. A large case is
// shown by pods at even ranks, from its least to its greatest.
func podRows(rows *render.Rows, cases []podCase, laneHeight float64, draw func(pod *results.Pod, top, bottom float64)) {
	const lanesPerChart = 48
	shared := sharedParams(cases)
	if len(shared) > 0 {
		rows.Next("all with "+shared.String(), 0)
	}
	for _, c := range cases {
		pods := evenly(c.pods, lanesPerChart/len(cases))
		c.Case = maps.Clone(c.Case)
		maps.DeleteFunc(c.Case, func(name string, _ workloads.Value) bool { return shared[name] != "" })
		label := caseName(c.Subject)
		if len(pods) < len(c.pods) {
			label += fmt.Sprintf(" (%d of %d pods, by rank)", len(pods), len(c.pods))
		}
		height := max(10, laneHeight*float64(len(pods)))
		top, _ := rows.Next(label, height)
		lane := height / float64(len(pods))
		for i, pod := range pods {
			draw(pod, top-lane*float64(i), top-lane*float64(i+1))
		}
	}
}

// sharedParams returns what several cases all have in common, which need not be in each one's label.
func sharedParams(cases []podCase) workloads.Params {
	if len(cases) < 2 {
		return nil
	}
	shared := maps.Clone(cases[0].Case)
	for _, c := range cases {
		maps.DeleteFunc(shared, func(name string, value workloads.Value) bool { return c.Case[name] != value })
	}
	return shared
}

var phaseInks = map[workloads.Measure]render.Ink{
	results.Scheduling: render.Olive, results.ContainerStart: render.Blue, workloads.MeasurePull: render.Teal,
	workloads.MeasureInit: render.Purple, results.Reporting: render.Orange,
}

func waterfallChart(suite string, cases []podCase) render.Chart {
	rows := render.NewRows("since the create request")
	drawn := map[workloads.Measure]bool{}
	podRows(rows, cases, 3.5, func(pod *results.Pod, top, bottom float64) {
		bar := func(ink render.Ink, from, to float64) {
			rows.Box(ink, render.Point{X: from, Y: top}, render.Point{X: to, Y: bottom + 0.7})
		}
		elapsed := 0.0
		for _, phase := range results.Phases {
			if seconds, ok := pod.Value(phase); ok {
				bar(phaseInks[phase], elapsed, elapsed+seconds)
				elapsed, drawn[phase] = elapsed+seconds, true
			}
		}
		if startup := valueOf(pod, workloads.MeasureStartup); startup > elapsed+0.001 {
			bar(render.Grey, elapsed, startup)
			rows.Explain(render.Grey, "not attributed")
		}
	})
	for _, phase := range results.Phases {
		if drawn[phase] {
			rows.Explain(phaseInks[phase], string(phase))
		}
	}
	return rows.Chart(suite+": each pod's phases", "A bar is one pod's startup, split by what it waited for.")
}

func probeChart(suite string, cases []podCase) render.Chart {
	rows := render.NewRows("since the container's process started")
	var inside, outside []render.Point
	podRows(rows, cases, 4, func(pod *results.Pod, top, bottom float64) {
		probe := render.Point{X: valueOf(pod, workloads.MeasureFirstProbe), Y: (top + bottom) / 2}
		earliest, hasEarliest := pod.Value(results.ProbeEarliest)
		latest, hasLatest := pod.Value(results.ProbeLatest)
		if hasEarliest && hasLatest {
			rows.Box(render.Band, render.Point{X: earliest, Y: top}, render.Point{X: latest, Y: bottom})
			rows.Explain(render.Band, "allowed window")
		}
		if hasEarliest && probe.X < earliest || hasLatest && probe.X > latest {
			outside = append(outside, probe)
		} else {
			inside = append(inside, probe)
		}
	})
	rows.NamedDots(render.Blue, "first probe", inside)
	rows.NamedDots(render.Red, "first probe, outside its window", outside)
	return rows.Chart(suite+": first probe against its window", "When each container saw its first probe arrive.")
}

// byPriority puts the highest priority first.
func byPriority(cases []podCase) []podCase {
	priority := func(c podCase) int {
		n, _ := strconv.Atoi(string(c.Case["priority"])) // A pod without one has priority 0.
		return n
	}
	slices.SortStableFunc(cases, func(a, b podCase) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(priority(b), priority(a)))
	})
	return cases
}

func orderChart(suite string, cases []podCase) render.Chart {
	rows := render.NewRows("place in the start order, first to last")
	var places []render.Point
	podRows(rows, cases, 2, func(pod *results.Pod, top, bottom float64) {
		places = append(places, render.Point{X: valueOf(pod, results.StartRank), Y: (top + bottom) / 2})
	})
	rows.NamedDots(render.Blue, "a pod", places)
	rows.PercentX()
	return rows.Chart(suite+": start order by priority",
		"After a reboot. If priority set the order, the dots would run from top left to bottom right.")
}
