package reports

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
)

// environmentSection records what was tested, where, and how well the harness could see.
func environmentSection(r *results.Result) render.Section {
	table := render.Table{Header: []string{"setting", "value"}, TextColumns: 2}
	add := func(name, value string) {
		if value != "" {
			table.Add("", name, value)
		}
	}
	env := r.Environment
	add("command", env.Command)
	add("started", r.Started.UTC().Format(time.RFC3339))
	add("provider", env.Provider+", "+render.Count(env.Nodes, "node"))
	for _, name := range slices.Sorted(maps.Keys(env.Components)) {
		component := env.Components[name]
		if component.SHA256 != "" {
			component.Version += " sha256:" + component.SHA256
		}
		add(name, strings.TrimSpace(component.Version))
	}
	add("feature gates", render.Gates(env.FeatureGates))
	add("machine", env.Machine.String())
	add("kernel", env.Machine.Kernel)
	add("startline", env.Startline)
	add("profile", env.Profile)
	add("seed", strconv.FormatUint(env.Seed, 10))
	for _, suite := range r.Suites {
		if suite.WantedRate > 0 {
			add("load of "+suite.Name, fmt.Sprintf("%.3g pods a second, of %.3g wanted", suite.AchievedRate, suite.WantedRate))
		}
	}
	own := r.Instrument
	add("instrument, at worst", fmt.Sprintf("watch lag %s, stall %s, clock error %s, create delay %s, %s",
		render.Seconds(own.WatchLag), render.Seconds(own.Stall), render.Seconds(own.ClockError),
		render.Seconds(own.CreateDelay), render.Count(own.Gaps, "watch gap")))
	return render.Section{Title: "Environment", Table: table, Folded: true}
}
