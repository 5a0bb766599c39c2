package results

import "github.com/startline/startline/workloads"

// Pod is one measured pod.
type Pod struct {
	// Subject is shared by the pods of a case.
	*Subject
	Namespace, Name, Node string
	// Outcome is [Started], or says why the pod has no startup time.
	Outcome string
	// Created is when its create request was due, from the start of the run.
	Created float64
	Values  []Value
}

// The outcomes of a pod that did all that was asked of it.
const (
	Started = "started"
	// Unbound is that of a pod that only loads a controller.
	Unbound = "was not meant to run"
)

// Value is one measure of one pod.
type Value struct {
	Name    workloads.Measure
	Seconds float64
}

// Value returns the pod's value of a measure, if it has one.
func (p *Pod) Value(name workloads.Measure) (float64, bool) {
	for _, value := range p.Values {
		if value.Name == name {
			return value.Seconds, true
		}
	}
	return 0, false
}

// Measures that explain the others. No threshold bounds them.
const (
	// Scheduling runs from the create request until the pod is bound.
	Scheduling workloads.Measure = "scheduling"
	// ContainerStart runs from there until the last container's process starts,
	// less pulls and init runs: the sandbox, and starting each container.
	ContainerStart workloads.Measure = "container-start"
	// Reporting runs from there until the watch shows it.
	Reporting workloads.Measure = "reporting"

	// KubeletSLI is the kubelet's own sample, and ExpectedSLI is ours from the
	// same rounded creationTimestamp. Rounding is what that rounding adds.
	KubeletSLI  workloads.Measure = "kubelet-sli"
	ExpectedSLI workloads.Measure = "expected-sli"
	Rounding    workloads.Measure = "rounding"

	// ProbeEarliest and ProbeLatest are the window allowed to first-probe.
	ProbeEarliest workloads.Measure = "probe-earliest"
	ProbeLatest   workloads.Measure = "probe-latest"

	// StartRank is a pod's place, from 0 to 1, in the order in which processes
	// started after a reboot. Its case has the parameter "priority".
	StartRank workloads.Measure = "start-rank"
	// PriorityGain is how much sooner the highest priority recovered than the
	// others, and the correlations are Spearman's of an early start with a high
	// priority and with an early creation. Each has one sample a reboot.
	PriorityGain        workloads.Measure = "priority-gain"
	PriorityCorrelation workloads.Measure = "priority-correlation"
	CreationCorrelation workloads.Measure = "creation-correlation"

	// KueueGateRemoval is the mean of Kueue's own histogram, a single sample a case.
	KueueGateRemoval workloads.Measure = "kueue-gate-removal"
)

// OfRanks reports whether a measure is a rank or a correlation of ranks, and so not in seconds.
func OfRanks(name workloads.Measure) bool {
	return name == StartRank || name == PriorityCorrelation || name == CreationCorrelation
}

// Phases add up to a pod's startup. A pod without a pull or an init run lacks that phase.
var Phases = []workloads.Measure{Scheduling, ContainerStart, workloads.MeasurePull, workloads.MeasureInit, Reporting}
