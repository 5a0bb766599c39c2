package suites

import (
	"fmt"
	"os"
	"strings"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/judge"
	"github.com/startline/startline/internal/known"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// Judge judges stored evidence, with no cluster. As the run did, unless
// knownFile names another list of known defects.
func Judge(run *evidence.Run, knownFile string) (*results.Result, error) {
	list, _, err := readKnown(knownFile)
	if knownFile == "" && run.Header.Known != nil {
		list, err = known.Parse([]byte(*run.Header.Known))
	}
	if err != nil {
		return nil, err
	}
	return judge.Judge{Standard: standardOf, Known: list, Strict: run.Header.Strict}.Run(run), nil
}

// standardOf finds what a recorded suite is held to.
func standardOf(recorded *evidence.Suite) judge.Standard {
	for _, suite := range All() {
		if !recorded.Custom && suite.Name == strings.TrimSuffix(recorded.Name, roundsSuffix) {
			return suite.standard()
		}
	}
	standard := FromScenario(workloads.Scenario{}).standard()
	if len(recorded.Cases) > 0 && recorded.Cases[0].Own {
		standard.Primary = workloads.MeasureReady
	}
	return standard
}

// readKnown returns the list in a file and its text, or the built-in list and nil.
func readKnown(path string) (known.List, *string, error) {
	if path == "" {
		return known.BuiltIn(), nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, fmt.Errorf("--known: %w", err)
	}
	defer file.Close()
	list, text, err := known.Read(file)
	if err != nil {
		return nil, nil, fmt.Errorf("--known %s: %w", path, err)
	}
	return list, &text, nil
}
