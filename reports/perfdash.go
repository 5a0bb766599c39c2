package reports

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

type perfData struct {
	Version string     `json:"version"`
	Items   []perfItem `json:"dataItems"`
}

type perfItem struct {
	Data   map[string]float64 `json:"data"`
	Unit   string             `json:"unit"`
	Labels map[string]string  `json:"labels"`
}

// perfdash splits a file's name at underscores.
var notInPerfdashName = regexp.MustCompile(`[^A-Za-z0-9.-]+`)

// perfdashFiles returns a file for each suite, named as ClusterLoader2 names its own.
func perfdashFiles(r *results.Result) []render.File {
	bySuite := map[string][]perfItem{}
	for _, m := range r.Measures {
		if !results.OfRanks(m.Name) {
			suite := notInPerfdashName.ReplaceAllString(m.Suite, "-")
			bySuite[suite] = append(bySuite[suite], newPerfItem(r, m))
		}
	}
	var files []render.File
	for suite, items := range bySuite {
		// GitHub's artifacts refuse a colon, and perfdash matches only the name's start.
		started := strings.ReplaceAll(r.Started.UTC().Format(time.RFC3339), ":", "-")
		name := fmt.Sprintf("PodStartupLatency_%s_startline_%s.json", suite, started)
		files = append(files, render.JSON(name, perfData{"1.0", items}))
	}
	return files
}

func newPerfItem(r *results.Result, m results.Measure) perfItem {
	labels := map[string]string{"Metric": strings.ReplaceAll(string(m.Name), "-", "_"), "Case": "default"}
	if m.Name == workloads.MeasureStartup {
		labels["Metric"] = "pod_startup"
	}
	if label := m.Label(); label != "" {
		labels["Case"] = label
	}
	if r.Environment.Simulated {
		labels["Nodes"] = "simulated"
	}
	if r.Incomplete != "" {
		labels["Run"] = "incomplete"
	}
	return perfItem{map[string]float64{"Perc50": m.P50 * 1000, "Perc90": m.P90 * 1000, "Perc99": m.P99 * 1000}, "ms", labels}
}
