// Package workloads describes the pods that a run starts: scenario files, the
// matrix of cases that each stands for, and the pods of a case.
package workloads

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Scenario is a matrix of pods, the load at which they come, and the
// thresholds that they must meet.
type Scenario struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	// Pods is the number of pods of each case.
	Pods int `json:"pods,omitempty"`
	// Rate is creations a second, open loop. The default depends on the core count.
	Rate float64 `json:"rate,omitempty"`
	// Burst is how many pods are created at once, at the same mean rate.
	Burst int `json:"burst,omitempty"`
	// Resident bounds the pods on a node. More run in batches, one after another.
	Resident int `json:"resident,omitempty"`
	// Order is the order in which the cases' pods are created.
	Order Order `json:"order,omitempty"`
	// Restarts is how often a case's kubeletRestart is repeated.
	Restarts int `json:"restarts,omitempty"`
	// Timeout is how long a pod may take beyond what its case explains.
	Timeout Duration `json:"timeout,omitempty"`
	Matrix  Matrix   `json:"matrix,omitzero"`
	// Include adds the cases of further matrices, which run side by side with the first.
	Include    []Matrix    `json:"include,omitempty"`
	Thresholds []Threshold `json:"thresholds,omitempty"`

	// Template, when set, is the pod to start in place of the witness.
	Template *corev1.PodTemplateSpec `json:"-"`
	// Objects are the ConfigMaps, Secrets and ServiceAccounts to create in the
	// run's namespace before the first pod.
	Objects []runtime.Object `json:"-"`
	// Customize, when set, edits each pod before it is created.
	Customize func(*corev1.Pod) `json:"-"`
}

// Order is the order in which pods are created.
type Order string

// The orders.
const (
	Interleaved Order = "interleaved" // one pod of each case in turn
	Sequential  Order = "sequential"  // case by case
)

// Matrix lists the values of each dimension. Every combination is a [Case].
type Matrix struct {
	Containers     []int      `json:"containers,omitempty"`
	InitContainers []int      `json:"initContainers,omitempty"`
	InitRuntime    []Duration `json:"initRuntime,omitempty"`
	Sidecars       []int      `json:"sidecars,omitempty"`
	Volume         []Volume   `json:"volume,omitempty"`

	ImageSize     []Bytes      `json:"imageSize,omitempty"`
	InitImageSize []Bytes      `json:"initImageSize,omitempty"`
	ImageCache    []ImageCache `json:"imageCache,omitempty"`
	ImagePulls    []ImagePulls `json:"imagePulls,omitempty"`
	PullBandwidth []Bytes      `json:"pullBandwidth,omitempty"`
	PullFailures  []int        `json:"pullFailures,omitempty"`

	Probe                 []Probe        `json:"probe,omitempty"`
	ProbeHandler          []ProbeHandler `json:"probeHandler,omitempty"`
	ProbeInitialDelay     []Duration     `json:"probeInitialDelay,omitempty"`
	ProbePeriod           []Duration     `json:"probePeriod,omitempty"`
	ProbeTimeout          []Duration     `json:"probeTimeout,omitempty"`
	ProbeFailureThreshold []int          `json:"probeFailureThreshold,omitempty"`
	WarmUp                []Duration     `json:"warmUp,omitempty"`

	Priority       []int32    `json:"priority,omitempty"`
	SchedulingGate []Duration `json:"schedulingGate,omitempty"`
	Unschedulable  []Duration `json:"unschedulable,omitempty"`

	KubeletAge     []KubeletAge  `json:"kubeletAge,omitempty"`
	KubeletRestart []Restart     `json:"kubeletRestart,omitempty"`
	RestartWhen    []RestartWhen `json:"restartWhen,omitempty"`

	// written is the order of the dimensions in the file.
	written []string
}

// Threshold bounds a quantile of a measure in each case that has the measure.
type Threshold struct {
	Measure  Measure  `json:"measure"`
	Quantile float64  `json:"quantile"`
	Max      Duration `json:"max"`
	// Where, when set, keeps only the cases with these parameters.
	Where Params `json:"where,omitempty"`
}

// Measure names something that is timed, in seconds.
type Measure string

// The measures that a threshold can bound.
const (
	MeasureStartup      Measure = "startup"
	MeasureSLI          Measure = "sli"
	MeasureReady        Measure = "ready"
	MeasurePull         Measure = "pull"
	MeasureInit         Measure = "init"
	MeasureFirstProbe   Measure = "first-probe"
	MeasureRecovery     Measure = "recovery"
	MeasureUngatedStart Measure = "ungated-start"
	MeasureGateRemoval  Measure = "gate-removal"
	MeasureTaintRemoval Measure = "taint-removal"
)
