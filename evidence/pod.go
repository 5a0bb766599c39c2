package evidence

import (
	"slices"
	"time"

	"github.com/startline/startline/workloads"
)

// MainContainer is the name of a witness pod's first main container.
const MainContainer = "main"

var (
	oneWitness = []Container{{Name: MainContainer}}
	plainCase  workloads.Case
)

// Pod is all that was seen of one pod.
type Pod struct {
	Name, Role string
	// Case is nil for a pod that only helps others.
	Case       *Case
	Batch      *Batch
	Containers []Container

	// Due, Sent and Replied are the times of the create request.
	Due, Sent, Replied Time
	CreateError        string
	// Created is the creationTimestamp: whole seconds, by the API server's clock.
	Created Time
	Node    string

	// These are when the watch first showed each state. A pod is Acknowledged
	// by its kubelet's first status.
	Seen, Bound, Acknowledged, Started, Ready Milestone
	Ungated                                   []Ungating
	// State is the last state seen while its batch was open.
	State PodState
	// Gone says that the pod has since been deleted.
	Gone bool
	// History has every state, but only for a pod that has a Role or a restart,
	// or is a user's own: the milestones say enough of the others.
	History []PodState

	// Witness is in order of time.
	Witness    []WitnessLine
	PullEvents []PullEvent
	// LostLogs are the containers whose log could not be read when it was last
	// asked for, so that the absence of a line proves nothing.
	LostLogs []string
	// Crash is nil unless the harness made the main container crash.
	Crash *CrashOrder
}

// Milestone is when a watch first showed something.
type Milestone struct {
	At Time
	// Late says that it happened during a gap in the watch, so only by At.
	Late bool
}

// Reached reports whether it happened.
func (m Milestone) Reached() bool { return m.At != 0 }

// Timed reports whether it happened, at a time that is known.
func (m Milestone) Timed() bool { return m.At != 0 && !m.Late }

// Ungating is the removal of a scheduling gate.
type Ungating struct {
	Gate string
	Milestone
}

// Spec returns the pod's case; a helping pod has that of a plain pod.
func (p *Pod) Spec() *workloads.Case {
	if p.Case == nil {
		return &plainCase
	}
	return &p.Case.Spec
}

// Clock returns the clock of the pod's node.
func (p *Pod) Clock() Clock { return p.Batch.Suite.Run.Clocks[p.Node] }

// Witnessed returns the times of one kind of event in one container.
func (p *Pod) Witnessed(container string, event WitnessEvent) []Time {
	var times []Time
	for _, line := range p.Witness {
		if line.Container == container && line.Event == event {
			times = append(times, line.At)
		}
	}
	return times
}

// Probes returns the probes of one kind that the main container received in a
// span of time, which excludes its end.
func (p *Pod) Probes(kind workloads.Probe, from, to Time) []WitnessLine {
	var probes []WitnessLine
	for _, line := range p.Witness {
		if line.Container == MainContainer && line.Probe == kind && from <= line.At && line.At < to {
			probes = append(probes, line)
		}
	}
	return probes
}

// LongestPeriod returns the longest periodSeconds of the pod's probes; 0 if it has none.
func (p *Pod) LongestPeriod() float64 {
	longest := p.Spec().ProbePeriod.Seconds()
	for _, container := range p.Containers {
		for _, probe := range []*ProbeTiming{container.Startup, container.Readiness} {
			if probe != nil {
				longest = max(longest, float64(probe.Period))
			}
		}
	}
	return longest
}

// Faults returns the restarts of the pod's node during its batch.
func (p *Pod) Faults() []Fault {
	var faults []Fault
	for _, fault := range p.Batch.Faults {
		if fault.Node == p.Node {
			faults = append(faults, fault)
		}
	}
	return faults
}

func (p *Pod) observe(state *PodState) {
	p.Gone = state.Deleted
	if p.Batch.End != nil {
		// The clean-up is no evidence.
		return
	}
	now := Milestone{At: state.At, Late: state.Late}
	reach := func(milestone *Milestone, reached bool) {
		if reached && !milestone.Reached() {
			*milestone = now
		}
	}
	if !p.Seen.Reached() && p.Replied != 0 && !state.Late {
		run := p.Batch.Suite.Run
		run.Lags = append(run.Lags, Delay{state.At, state.At.Since(p.Replied)})
	}
	reach(&p.Seen, true)
	reach(&p.Bound, state.Node != "")
	reach(&p.Acknowledged, len(state.Containers) > 0)
	reach(&p.Started, state.Started)
	reach(&p.Ready, state.Ready)
	if state.Created != 0 {
		p.Created = Time(state.Created) * Time(time.Second)
	}
	if state.Node != "" {
		p.Node = state.Node
		p.Batch.PodEvents[p.Node] = append(p.Batch.PodEvents[p.Node], state.At)
	}
	for _, gate := range p.State.Gates {
		if !state.Deleted && !slices.Contains(state.Gates, gate) {
			p.Ungated = append(p.Ungated, Ungating{gate, now})
		}
	}
	p.State = *state
	if p.Role != "" || p.Spec().Restarts() || p.Case != nil && p.Case.Own {
		p.History = append(p.History, *state)
	}
}

// Has reports whether the pod has a witness line, given by the node's clock.
func (p *Pod) Has(line WitnessLine) bool {
	_, found := p.place(&line)
	return found
}

func (p *Pod) witnessed(line WitnessLine) {
	if i, found := p.place(&line); !found {
		p.Witness = slices.Insert(p.Witness, i, line)
	}
}

// place moves a line to the harness's clock and finds where it belongs.
func (p *Pod) place(line *WitnessLine) (int, bool) {
	line.Pod, line.At = p.Name, line.At.Add(-p.Clock().Offset)
	i, found := slices.BinarySearchFunc(p.Witness, line.At, func(other WitnessLine, at Time) int { return int(other.At - at) })
	return i, found && p.Witness[i] == *line
}
