package reports

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

func writeHTML(w io.Writer, r *results.Result) error {
	mainMeasures, allMeasures := measureSection(r, false), measureSection(r, true)
	mainMeasures.Title, mainMeasures.Remark = "Main measures", ""
	allMeasures.Title, allMeasures.Folded = fmt.Sprintf("All measures (%d)", len(r.Measures)), true
	environment := environmentSection(r)
	environment.Folded = false
	known := knownSection(r, true)
	for i := range known.Items {
		known.Items[i].Folded = !r.Strict
	}
	overview, pods := chartSections(r)

	return render.Document{
		Title:    title(r),
		Headline: headline(r),
		Warnings: r.Caveats(),
		Tiles:    tiles(r),
		Sections: slices.Concat([]render.Section{
			checkSection(r, results.Fail, "Failed"),
			checkSection(r, results.Inconclusive, "Inconclusive"),
			overview,
			known,
			fixedSection(r, true),
			skipSection(r),
			noteSection(r),
		}, pods, []render.Section{
			mainMeasures,
			allMeasures,
			checkSection(r, results.Pass, "Passed"),
			environment,
			{Title: "Kubelet configuration", Code: r.Environment.KubeletConfig, Folded: true},
			{Title: "Repeat this run", Code: r.Environment.Command},
		}),
	}.HTML(w)
}

func tiles(r *results.Result) []render.Tile {
	var tiles []render.Tile
	for _, verdict := range results.Verdicts {
		if n := r.Count(verdict); n > 0 {
			tiles = append(tiles, render.Tile{Tone: render.VerdictTone(verdict), Figure: strconv.Itoa(n), Name: string(verdict)})
		}
	}
	tiles = append(tiles, render.Tile{Figure: strconv.Itoa(len(r.Pods)), Name: "pods"})
	untimed := 0
	for i := range r.Pods {
		if outcome := r.Pods[i].Outcome; outcome != results.Started && outcome != results.Unbound {
			untimed++
		}
	}
	if untimed > 0 {
		tiles = append(tiles, render.Tile{Tone: render.Unsure, Figure: strconv.Itoa(untimed), Name: "with no startup time"})
	}

	if largest := leadingMeasure(r); largest.N >= manyPods {
		name := fmt.Sprintf(" %s, suite %s", render.Titled(largest.Name, largest.Subject), largest.Suite)
		tiles = append(tiles,
			render.Tile{Figure: render.Value(largest.Name, largest.P50), Name: "p50" + name},
			render.Tile{Figure: render.Value(largest.Name, largest.P99), Name: "p99"})
	}
	return tiles
}

// leadingMeasure is the startup with the most samples or, failing that, any main measure.
func leadingMeasure(r *results.Result) results.Measure {
	var largest, startup results.Measure
	for _, m := range r.Measures {
		if r.IsMain(m) && m.N > largest.N {
			largest = m
		}
		if r.IsMain(m) && m.Name == workloads.MeasureStartup && m.N > startup.N {
			startup = m
		}
	}
	if startup.N >= manyPods {
		return startup
	}
	return largest
}
