// Package workloads describes the pods that a run starts: scenario files, the
// matrix of cases that each stands for, and the pods of a case.
package workloads

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Scenario is a matrix of pods, the load at which they come, and the
// thresholds that they must meet.
//
// The comments and tags of its fields, and of those of [Matrix] and
// [Threshold], are also the source of the JSON Schema and of the manual's
// tables. [Scenario.Validate] enforces the tags.
type Scenario struct {
	// APIVersion is always startline/v1.
	APIVersion string `json:"apiVersion"`
	// Kind is always Scenario.
	Kind string `json:"kind"`
	// Name is the scenario's name in reports: up to 63 letters, digits and hyphens.
	Name string `json:"name"`
	// Pods is the number of pods of each case. Default: 5.
	Pods int `json:"pods,omitempty" min:"1" max:"500000"`
	// Rate is creations a second, open loop. Default: 2 a core, from 2 to 20.
	Rate float64 `json:"rate,omitempty" min:"0.001" max:"10000"`
	// Burst is how many pods are created at once, at the same mean rate. Default: 1.
	Burst int `json:"burst,omitempty" min:"1" max:"500000"`
	// Resident is the most pods on a node; more run in batches, one after another. Default: 100.
	Resident int `json:"resident,omitempty" min:"1" max:"500000"`
	// Order is whether the cases take turns, or each creates all its pods before the next. Default: interleaved.
	Order Order `json:"order,omitempty"`
	// Restarts is how often a case's kubeletRestart is repeated. Default: 1.
	Restarts int `json:"restarts,omitempty" min:"1" max:"100"`
	// RestartAge is how old Ready containers are when a restart comes. A kubelet takes those
	// under 10s for new ones. Default: 10s.
	RestartAge Duration `json:"restartAge,omitempty" min:"1ms" max:"24h"`
	// Timeout is how long a pod may take beyond what its case explains. Default: 60s.
	Timeout Duration `json:"timeout,omitempty" min:"1s" max:"24h"`
	// Matrix is the values of each dimension; every combination is a case. Default: one plain pod.
	Matrix Matrix `json:"matrix,omitzero"`
	// Include is a list of further matrices, whose cases run side by side with the first's.
	Include []Matrix `json:"include,omitempty"`
	// Thresholds are the limits that the cases must meet.
	Thresholds []Threshold `json:"thresholds,omitempty"`

	// Template, when set, is the pod to start in place of the witness.
	Template *corev1.PodTemplateSpec `json:"-"`
	// Objects are the ConfigMaps, Secrets and ServiceAccounts to create in the
	// run's namespace before the first pod. The scenarios of a file share them.
	Objects []runtime.Object `json:"-"`
	// Notes tell the user where Template departs from their manifest.
	Notes []string `json:"-"`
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
// To add a dimension, add a field of the same name to both.
type Matrix struct {
	// Containers is the number of main containers. Default: 1.
	Containers []int `json:"containers,omitempty" min:"1" max:"50"`
	// Runtime is how long the main containers run before they exit for good. Default: until the pod is deleted.
	Runtime []Duration `json:"runtime,omitempty" min:"1ms" max:"24h"`
	// InitContainers is the number of init containers that run and exit.
	InitContainers []int `json:"initContainers,omitempty" min:"0" max:"50"`
	// InitRuntime is how long each init container runs. Default: 1s.
	InitRuntime []Duration `json:"initRuntime,omitempty" min:"1ms" max:"24h" needs:"initContainers"`
	// Sidecars is the number of restartable init containers. The first has a startup probe if the main
	// container has one.
	Sidecars []int `json:"sidecars,omitempty" min:"0" max:"50"`
	// Volume is what the main container mounts. Only hostPath makes the pod stateful.
	Volume []Volume `json:"volume,omitempty"`

	// ImageSize is the size of the main container's image; 0 is the witness image, which needs no
	// pull.
	ImageSize []Bytes `json:"imageSize,omitempty" min:"0" max:"10Gi"`
	// InitImageSize is the size of the image that a pod's init containers share.
	InitImageSize []Bytes `json:"initImageSize,omitempty" min:"0" max:"10Gi" needs:"initContainers"`
	// ImageCache is whether each pod pulls its own image (cold), the pods pull one (shared), or it was
	// pulled beforehand (cached). Default: cold.
	ImageCache []ImageCache `json:"imageCache,omitempty" needs:"imageSize"`
	// ImagePulls is how the kubelet orders its pulls. Default: as it is configured.
	ImagePulls []ImagePulls `json:"imagePulls,omitempty" needs:"imageSize"`
	// PullBandwidth is the bytes a second at which an image is served. Default: the larger image in 2
	// s, but at most 50Mi.
	PullBandwidth []Bytes `json:"pullBandwidth,omitempty" min:"1Ki" max:"100Gi" needs:"imageSize"`
	// PullFailures is how often a pull fails before it succeeds.
	PullFailures []int `json:"pullFailures,omitempty" min:"0" max:"10" needs:"imageSize"`

	// Probe is the main container's probe.
	Probe []Probe `json:"probe,omitempty"`
	// ProbeHandler is how probes reach the container. Default: http.
	ProbeHandler []ProbeHandler `json:"probeHandler,omitempty" needs:"probe"`
	// ProbeInitialDelay is the probes' initialDelaySeconds.
	ProbeInitialDelay []Duration `json:"probeInitialDelay,omitempty" min:"0s" max:"24h" step:"1s" needs:"probe"`
	// ProbePeriod is the probes' periodSeconds. Default: 10s.
	ProbePeriod []Duration `json:"probePeriod,omitempty" min:"1s" max:"24h" step:"1s" needs:"probe"`
	// ProbeTimeout is the probes' timeoutSeconds. Default: 1s.
	ProbeTimeout []Duration `json:"probeTimeout,omitempty" min:"1s" max:"24h" step:"1s" needs:"probe"`
	// ProbeFailureThreshold is the probes' failureThreshold. Default: 3.
	ProbeFailureThreshold []int `json:"probeFailureThreshold,omitempty" min:"1" max:"10000" needs:"probe"`
	// WarmUp is how long the container fails its probes after it starts.
	WarmUp []Duration `json:"warmUp,omitempty" min:"0s" max:"24h" needs:"probe"`

	// Priority is the pod's priority, through a class that never preempts.
	Priority []int32 `json:"priority,omitempty" min:"-1000000000" max:"1000000000"`
	// SchedulingGate is how long a scheduling gate holds the pod.
	SchedulingGate []Duration `json:"schedulingGate,omitempty" min:"0s" max:"24h"`
	// Unschedulable is how long no node fits the pod.
	Unschedulable []Duration `json:"unschedulable,omitempty" min:"0s" max:"24h"`

	// KubeletAge is whether the kubelet has been up for less than the probe period (young) or for more
	// (settled). Default: as it is.
	KubeletAge []KubeletAge `json:"kubeletAge,omitempty" needs:"probe"`
	// KubeletRestart is the fault that the pods live through: SIGTERM (graceful), SIGKILL (kill), or
	// the death of the containers too (reboot).
	KubeletRestart []Restart `json:"kubeletRestart,omitempty"`
	// RestartWhen is what the pods are doing when the restart comes. Default: ready.
	RestartWhen []RestartWhen `json:"restartWhen,omitempty" needs:"kubeletRestart"`

	// written is the order of the dimensions in the file.
	written []string
}

// Threshold bounds a quantile of a measure in each case that has the measure.
type Threshold struct {
	// Name is the ID of its check. Default: one like threshold.sli.p50.
	Name string `json:"name,omitempty"`
	// Measure is what is timed.
	Measure Measure `json:"measure"`
	// Quantile is a fraction: 0.99 for p99.
	Quantile float64 `json:"quantile" min:"0.0001" max:"0.9999"`
	// Max is the limit.
	Max Duration `json:"max" min:"1ms" max:"24h"`
	// Where is one value for each of some dimensions; only the cases that name
	// those values are bound. Default: every case that has the measure.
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
