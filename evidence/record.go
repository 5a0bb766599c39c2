// Package evidence is what a run saw, and all that a check may look at.
//
// A run appends one [Record] a line to its evidence file as things happen.
// [Run.Apply] folds records into a [Run], the same way while the run is live
// and when the file is read again, so both give the same verdicts.
package evidence

import (
	"time"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// FileName is the evidence file's name in a run's folder.
const FileName = "evidence.jsonl"

// FormatVersion is the version of the evidence format.
const FormatVersion = 1

// Time is an instant in Unix nanoseconds. Zero means never.
type Time int64

var processStart = time.Now()

// Now reads the harness's clock.
func Now() Time { return TimeOf(time.Now()) }

// TimeOf converts a time. One that this process read is placed by the
// monotonic clock, so that a step of the wall clock does not enter a measure.
func TimeOf(t time.Time) Time {
	return Time(processStart.UnixNano()) + Time(t.Sub(processStart))
}

// Since returns the seconds from earlier until t.
func (t Time) Since(earlier Time) float64 { return time.Duration(t - earlier).Seconds() }

// Add returns the instant some seconds later.
func (t Time) Add(seconds float64) Time { return t + Time(seconds*float64(time.Second)) }

// Time returns the instant in UTC.
func (t Time) Time() time.Time { return time.Unix(0, int64(t)).UTC() }

// Record is one line of evidence. Exactly one of its pointers is set.
type Record struct {
	// At is when the harness saw it, by the harness's clock.
	At Time `json:"t"`
	// Suite counts from 1, in the order of the SuiteStart records. It is 0 in
	// records about the whole run.
	Suite int `json:"s,omitempty"`

	Header    *Header       `json:"header,omitempty"`
	Cluster   *cluster.Info `json:"cluster,omitempty"`
	Component *Component    `json:"component,omitempty"`
	Clock     *Clock        `json:"clock,omitempty"`
	Stall     *Stall        `json:"stall,omitempty"`
	Crash     *Crash        `json:"crash,omitempty"`
	End       *End          `json:"end,omitempty"`

	SuiteStart *SuiteStart `json:"suiteStart,omitempty"`
	SuiteEnd   *SuiteEnd   `json:"suiteEnd,omitempty"`
	Case       *CasePlan   `json:"case,omitempty"`
	Batch      *BatchPlan  `json:"batch,omitempty"`
	BatchEnd   *BatchEnd   `json:"batchEnd,omitempty"`
	Gap        *Gap        `json:"gap,omitempty"`

	Create    *Create        `json:"create,omitempty"`
	Reply     *Reply         `json:"reply,omitempty"`
	Pod       *PodState      `json:"pod,omitempty"`
	Foreign   *Foreign       `json:"foreign,omitempty"`
	Witness   *WitnessLine   `json:"witness,omitempty"`
	LogRead   *LogRead       `json:"logRead,omitempty"`
	Transfer  *Transfer      `json:"transfer,omitempty"`
	PullEvent *PullEvent     `json:"pullEvent,omitempty"`
	Scrape    *Scrape        `json:"scrape,omitempty"`
	Sample    *KubeletSample `json:"sample,omitempty"`
	Fault     *Fault         `json:"fault,omitempty"`

	CrashOrder *CrashOrder `json:"crashOrder,omitempty"`

	Kueue     *KueueRecord     `json:"kueue,omitempty"`
	Readiness *ReadinessRecord `json:"readiness,omitempty"`
}

// Header is the first record.
type Header struct {
	Format    int             `json:"format"`
	Startline string          `json:"startline"`
	Profile   string          `json:"profile"`
	Seed      uint64          `json:"seed"`
	Command   string          `json:"command"`
	Strict    bool            `json:"strict,omitempty"`
	Machine   results.Machine `json:"machine"`
	// PriorityOrder says that the user holds the kubelet to starting pods by priority.
	PriorityOrder bool `json:"priorityOrder,omitempty"`
	// Known is the list of known defects that replaced the built-in one.
	Known *string `json:"known,omitempty"`
}

// Component identifies a controller that a suite started or found.
type Component struct {
	Name string `json:"name"`
	cluster.Component
}

// Clock says how far a node's clock is ahead of the harness's, in seconds.
type Clock struct {
	Node   string  `json:"node"`
	Offset float64 `json:"offset"`
	Error  float64 `json:"error"`
}

// Stall says how long a task on the harness's machine waited for the CPU.
type Stall struct {
	// Seconds is how late the harness woke, and Queue the length of the machine's
	// run queue, in seconds.
	Seconds float64 `json:"seconds,omitempty"`
	Queue   float64 `json:"queue,omitempty"`
}

// Crash says that a program under test ended by itself.
type Crash struct {
	Error string `json:"error"`
}

// End is the last record. A run that was killed has none.
type End struct {
	// Error says why the run stopped early.
	Error string `json:"error,omitempty"`
}

// SuiteStart opens a suite.
type SuiteStart struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Named says that the user asked for the suite.
	Named bool `json:"named,omitempty"`
	// Custom marks a suite from outside the catalogue, and Checks are its own checks.
	Custom bool     `json:"custom,omitempty"`
	Checks []string `json:"checks,omitempty"`
}

// SuiteEnd closes a suite.
type SuiteEnd struct {
	Skipped string `json:"skipped,omitempty"`
	Error   string `json:"error,omitempty"`
}

// CasePlan declares a case. Cases count from 1 within their suite.
type CasePlan struct {
	Scenario   string                `json:"scenario,omitempty"`
	Spec       workloads.Case        `json:"spec"`
	Thresholds []workloads.Threshold `json:"thresholds,omitempty"`
	// Own marks users' own pods, which have no witness.
	Own bool `json:"own,omitempty"`
	// Unbound marks pods that load a controller and are never meant to run.
	Unbound bool `json:"unbound,omitempty"`
	// Preemption marks the case whose pod is [Critical].
	Preemption bool `json:"preemption,omitempty"`
	// Skipped names the ability that the case needs and the cluster lacks.
	Skipped string `json:"skipped,omitempty"`
}

// BatchPlan opens a batch: the pods that share the nodes between two scrapes.
// The suite's records belong to it until the next one opens.
type BatchPlan struct {
	// Rate is the creations a second that were asked for.
	Rate float64 `json:"rate,omitempty"`
}

// BatchEnd says that the batch was watched for as long as planned.
type BatchEnd struct {
	// Logs says that the kubelets' logs were read.
	Logs bool `json:"logs,omitempty"`
}

// Gap is a time in which a watch was down. It is recorded as it begins, with no
// To, and again when it has ended.
type Gap struct {
	From   Time   `json:"from"`
	To     Time   `json:"to,omitempty"`
	Reason string `json:"reason"`
}

// Fault is a restart of one node's kubelet.
type Fault struct {
	Node string            `json:"node"`
	Kind workloads.Restart `json:"kind"`
	// Down is when the harness began to stop it, and Up when it started it again.
	Down Time `json:"down"`
	Up   Time `json:"up"`
}
