// Package results holds the outcome of a run: what result.json stores and
// every report shows. All times are in seconds.
package results

import (
	"time"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/workloads"
)

// SchemaVersion is the version of result.json.
const SchemaVersion = 1

// Result is a judged run.
type Result struct {
	SchemaVersion int       `json:"schemaVersion"`
	Started       time.Time `json:"started"`
	Seconds       float64   `json:"seconds"`
	// Incomplete says why the run did not reach its end; empty if it did.
	Incomplete  string      `json:"incomplete,omitempty"`
	Strict      bool        `json:"strict,omitempty"`
	Environment Environment `json:"environment"`
	Instrument  Instrument  `json:"instrument"`
	Suites      []Suite     `json:"suites"`
	Checks      []Check     `json:"checks"`
	Measures    []Measure   `json:"measures"`
	// Notes are findings that no verdict rests on.
	Notes []Note `json:"notes,omitempty"`

	// Pods are stored in pods.csv, and drawn in report.html.
	Pods []Pod `json:"-"`
}

// Environment is what was tested, where, and how to do it again.
type Environment struct {
	Provider string `json:"provider"`
	// Kubelet repeats the kubelet's version from Components.
	Kubelet       string                       `json:"kubelet"`
	Nodes         int                          `json:"nodes"`
	Simulated     bool                         `json:"simulated,omitempty"`
	Components    map[string]cluster.Component `json:"components"`
	KubeletConfig string                       `json:"kubeletConfig,omitempty"`
	FeatureGates  map[string]bool              `json:"featureGates,omitempty"`
	Machine       Machine                      `json:"machine"`
	Startline     string                       `json:"startline"`
	Profile       string                       `json:"profile"`
	Seed          uint64                       `json:"seed"`
	// Command repeats the run, quoted for a shell.
	Command string `json:"command"`
}

// Machine is the computer that ran the harness.
type Machine struct {
	OS     string `json:"os"`
	Arch   string `json:"arch"`
	CPU    string `json:"cpu,omitempty"`
	Cores  int    `json:"cores"`
	Kernel string `json:"kernel,omitempty"`
}

// Instrument is the harness's own error: the worst of the run.
type Instrument struct {
	WatchLag   float64 `json:"watchLag"`
	Stall      float64 `json:"stall"`
	ClockError float64 `json:"clockError"`
	// CreateDelay is how long after it was due a create request left.
	CreateDelay float64 `json:"createDelay"`
	// Gaps counts the times that a watch broke.
	Gaps int `json:"gaps"`
}

// Suite is one suite of a run.
type Suite struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	// Workload is a digest of the suite's cases and load: equal digests can be compared.
	Workload string `json:"workload,omitempty"`
	// Primary is the measure that decides a comparison.
	Primary workloads.Measure `json:"primary,omitempty"`
	// Named says that the user asked for the suite, so that skipping it is an error.
	Named   bool   `json:"named,omitempty"`
	Skipped string `json:"skipped,omitempty"`
	// WantedRate and AchievedRate are pod creations a second.
	WantedRate   float64 `json:"wantedRate,omitempty"`
	AchievedRate float64 `json:"achievedRate,omitempty"`
}

// Subject says what a check, measure, note or pod belongs to.
type Subject struct {
	Suite    string           `json:"suite"`
	Scenario string           `json:"scenario,omitempty"`
	Case     workloads.Params `json:"case"`
}

// Label names the scenario and the case within the suite; it may be empty.
func (s Subject) Label() string {
	params := s.Case.String()
	switch {
	case s.Scenario == "" || s.Scenario == s.Suite:
		return params
	case params == "":
		return s.Scenario
	default:
		return s.Scenario + ":" + params
	}
}

// Check is the verdict of one check on one case.
type Check struct {
	ID string `json:"id"`
	Subject
	Verdict Verdict `json:"verdict"`
	// Message is one sentence with what was observed and what was expected.
	Message string `json:"message"`
	// Evidence says what to open, such as "evidence.jsonl: pod sli-3".
	Evidence string `json:"evidence,omitempty"`
	// Defects are the listed defects that explain a known verdict.
	Defects []Defect `json:"defects,omitempty"`
	// Fixed are listed defects that this passing check would have shown.
	Fixed []Defect `json:"fixed,omitempty"`
}

// Defect names an upstream defect.
type Defect struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
	Link    string `json:"link,omitempty"`
}

// Measure summarises one measure of one case. Quantiles are by nearest rank.
type Measure struct {
	Name workloads.Measure `json:"name"`
	Subject
	N    int     `json:"n"`
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
	// Limits are the thresholds that were applied to it.
	Limits []Limit `json:"limits,omitempty"`
	// Rounds holds the trimmed mean of each batch. Pods of one batch are correlated,
	// so these are the samples of a comparison.
	Rounds []float64 `json:"rounds,omitempty"`

	// Samples are sorted.
	Samples []float64 `json:"-"`
}

// Limit is a threshold on a quantile.
type Limit struct {
	Quantile float64 `json:"quantile"`
	Max      float64 `json:"max"`
}

// Note is a finding in a sentence, such as where a pod's startup time goes.
type Note struct {
	Subject
	Text string `json:"text"`
}
