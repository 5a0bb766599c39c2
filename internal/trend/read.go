package trend

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/compare"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// leastPods is what a series needs to fail the trend. The median of fewer jumps
// by a second whenever one pod misses the kubelet's relist.
const leastPods = 5

// Run is one stored run, cut down to what a history needs.
type Run struct {
	Dir     string    `json:"dir"`
	Started time.Time `json:"started"`
	Kubelet string    `json:"kubelet"`

	// result has neither checks nor measures.
	result   results.Result
	medians  []median
	verdicts map[compare.Key]results.Verdict
}

type median struct {
	key     compare.Key
	params  workloads.Params
	seconds float64
	primary bool
}

// Read finds the runs at any depth below the folders, and works out their trend.
// A run that cannot be read is named in the trend; only having none is an error.
func Read(dirs ...string) (*Trend, error) {
	var found, damaged []string
	seen := map[string]bool{}
	for _, dir := range dirs {
		root, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return nil, err
		}
		runDirs, unreadable := findRuns(root)
		damaged = append(damaged, unreadable...)
		for _, runDir := range runDirs {
			absolute, err := filepath.Abs(runDir)
			if err != nil {
				return nil, err
			}
			if !seen[absolute] {
				seen[absolute], found = true, append(found, runDir)
			}
		}
	}

	runs, errs := loadRuns(found)
	for _, err := range errs {
		if err != nil {
			damaged = append(damaged, err.Error())
		}
	}
	if len(runs) == 0 {
		problem := fmt.Sprintf("no readable %s below %s", results.File, strings.Join(dirs, ", "))
		return nil, errors.New(strings.Join(append([]string{problem}, damaged...), "\n"))
	}
	return newTrend(runs, damaged), nil
}

// findRuns returns each folder with a result or with evidence that was never judged, perhaps twice.
func findRuns(root string) (dirs, unreadable []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // The function returns no error.
		switch {
		case err != nil:
			unreadable = append(unreadable, err.Error())
		case entry.Name() == results.File || entry.Name() == evidence.FileName:
			dirs = append(dirs, filepath.Dir(path))
		case entry.Type() == fs.ModeSymlink:
			if _, err := os.Stat(filepath.Join(path, results.File)); err == nil {
				target, _ := filepath.EvalSymlinks(path) // It has just been followed.
				dirs = append(dirs, target)
			}
		}
		return nil
	})
	return dirs, unreadable
}

func loadRuns(dirs []string) ([]*Run, []error) {
	runs, errs := make([]*Run, len(dirs)), make([]error, len(dirs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, dir := range dirs {
		group.Go(func() error {
			switch result, err := results.Load(dir); {
			case err != nil:
				errs[i] = err
			case result.Started.IsZero():
				errs[i] = fmt.Errorf("%s does not say when it started", filepath.Join(dir, results.File))
			default:
				runs[i] = newRun(dir, result)
			}
			return nil
		})
	}
	_ = group.Wait() // Each run keeps its own error.
	return slices.DeleteFunc(runs, func(run *Run) bool { return run == nil }), errs
}

func newRun(dir string, r *results.Result) *Run {
	run := &Run{Dir: dir, Started: r.Started, Kubelet: r.Environment.Kubelet, result: *r, verdicts: compare.Verdicts(r)}
	run.result.Checks, run.result.Measures, run.result.Notes = nil, nil, nil
	if r.Incomplete != "" {
		return run // Its slowest pods may be the ones that it lacks.
	}
	for _, m := range r.Measures {
		if compare.IsLatency(m.Name) && m.N > 0 {
			primary := r.IsMain(m) && m.N >= leastPods
			run.medians = append(run.medians, median{compare.KeyOf(m.Name, m.Subject), m.Case, m.P50, primary})
		}
	}
	return run
}
