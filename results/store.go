package results

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/startline/startline/workloads"
)

// File is the name of the result in a run's folder.
const File = "result.json"

// MaxFileSize is the largest result that [Load] reads. A full run writes about a hundredth of it.
const MaxFileSize = 64 << 20

// Load reads the result of the run in dir. It has no Pods and no Samples:
// those come only from judging the evidence again.
func Load(dir string) (*Result, error) {
	path := filepath.Join(dir, File)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is not the folder of a judged run: %w", dir, err)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > MaxFileSize:
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxFileSize>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}

	var result Result
	err = json.Unmarshal(data, &result)
	// A newer schema may have changed a field's type, so its version outranks that error.
	if result.SchemaVersion > SchemaVersion {
		return nil, fmt.Errorf("%s has schema version %d, and this startline reads up to %d: upgrade it",
			path, result.SchemaVersion, SchemaVersion)
	}
	if err == nil {
		err = result.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (startline check rewrites it from the evidence): %w", path, err)
	}
	return &result, nil
}

func (r *Result) validate() error {
	if r.SchemaVersion < 1 {
		return errors.New("it has no schemaVersion")
	}
	for _, check := range r.Checks {
		if !slices.Contains(Verdicts, check.Verdict) {
			return fmt.Errorf("check %q has the unknown verdict %q", check.ID, check.Verdict)
		}
	}
	for _, measure := range r.Measures {
		if measure.Name == "" {
			return errors.New("a measure has no name")
		}
	}
	return nil
}

// Suite returns the suite of that name, or an empty one.
func (r *Result) Suite(name string) Suite {
	for _, suite := range r.Suites {
		if suite.Name == name {
			return suite
		}
	}
	return Suite{}
}

// IsMain says that a measure has a threshold or is its suite's primary one,
// which is startup unless the suite names another.
func (r *Result) IsMain(m Measure) bool {
	return len(m.Limits) > 0 || m.Name == cmp.Or(r.Suite(m.Suite).Primary, workloads.MeasureStartup)
}

// Caveats returns what every report of the run must say of it.
func (r *Result) Caveats() []string {
	var caveats []string
	if r.Incomplete != "" {
		caveats = append(caveats, "Incomplete run: "+r.Incomplete)
	}
	if r.Environment.Simulated {
		caveats = append(caveats, "Simulated nodes: no kubelet started these pods")
	}
	return caveats
}

// String describes the machine in a line.
func (m Machine) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s/%s, %d cores %s", m.OS, m.Arch, m.Cores, m.CPU))
}
