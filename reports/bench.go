package reports

import (
	"io"
	"maps"
	"regexp"
	"slices"

	"golang.org/x/perf/benchfmt"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
)

// A space would end a benchmark's name, and a slash start another part of it.
var notInBenchName = regexp.MustCompile(`[\pZ\pC/]`)

// writeBench writes a line of Go's benchmark format for each round of each measure.
func writeBench(w io.Writer, r *results.Result) error {
	// Versions are left out: benchstat compares only results whose configuration is equal.
	var line benchfmt.Result
	configure := func(key, value string) {
		if value != "" {
			line.Config = append(line.Config, benchfmt.Config{Key: key, Value: []byte(render.Line(value)), File: true})
		}
	}
	env := r.Environment
	configure("goos", env.Machine.OS)
	configure("goarch", env.Machine.Arch)
	configure("cpu", env.Machine.CPU)
	configure("provider", env.Provider)
	if env.Simulated {
		configure("nodes", "simulated")
	}
	configure("incomplete", r.Incomplete)

	writer := benchfmt.NewWriter(w)
	for _, m := range r.Measures {
		unit := "sec/op"
		if results.OfRanks(m.Name) {
			unit = "rank"
		}
		line.Name = benchName(m)
		rounds := m.Rounds
		if len(rounds) == 0 {
			rounds = []float64{m.P50}
		}
		line.Iters = max(1, m.N/len(rounds))
		for _, level := range rounds {
			line.Values = []benchfmt.Value{{Value: level, Unit: unit}}
			if err := writer.Write(&line); err != nil {
				return err
			}
		}
	}
	return nil
}

func benchName(m results.Measure) benchfmt.Name {
	name := "Pod"
	add := func(key, value string) { name += "/" + notInBenchName.ReplaceAllString(key+"="+value, "_") }
	add("suite", m.Suite)
	if m.Scenario != "" && m.Scenario != m.Suite {
		add("scenario", m.Scenario)
	}
	for _, param := range slices.Sorted(maps.Keys(m.Case)) {
		add(param, string(m.Case[param]))
	}
	// Last, because benchstat would read a final "-1" as a processor count.
	add("measure", string(m.Name))
	return benchfmt.Name(name)
}
