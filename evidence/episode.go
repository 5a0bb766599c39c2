package evidence

import (
	"slices"

	"github.com/startline/startline/workloads"
)

// The roles of pods around a restart.
const (
	// RestartControl is a plain pod that comes after a restart. Once it has
	// started, the kubelet has taken up the pods that it found.
	RestartControl = "restart-control"
	// Victim fills a node, and Critical is bound to it while its kubelet is down.
	Victim   = "victim"
	Critical = "critical"
)

// CrashOrder says that the harness told a pod's main container to exit with an error.
type CrashOrder struct {
	Pod   string `json:"pod"`
	Sent  Time   `json:"sent"`
	Error string `json:"error,omitempty"`
}

// Episode is one pod's passage through one restart.
type Episode struct {
	Pod *Pod
	Fault
	// Until is when the harness next disturbed the pod, or stopped watching.
	Until Time
	// Before is the pod as the restart began, and States are its changes since.
	Before PodState
	States []PodState
}

// Episodes returns one for each restart of the pod's node.
func (p *Pod) Episodes() []Episode {
	faults := p.Faults()
	episodes := make([]Episode, len(faults))
	firstFrom := func(at Time) int {
		i, _ := slices.BinarySearchFunc(p.History, at, func(state PodState, at Time) int { return int(state.At - at) })
		return i
	}
	for i, fault := range faults {
		e := Episode{Pod: p, Fault: fault, Until: p.Batch.Until() + 1}
		if i+1 < len(faults) {
			e.Until = faults[i+1].Down
		} else if p.Crash != nil {
			e.Until = p.Crash.Sent
		}
		first := firstFrom(fault.Down)
		if first > 0 {
			e.Before = p.History[first-1]
		}
		e.States = p.History[first:firstFrom(e.Until)]
		episodes[i] = e
	}
	return episodes
}

// Recovered returns when the pod was running and Ready for good. For a pod that
// was so throughout, that is when the kubelet started.
func (e Episode) Recovered() Milestone {
	var since Milestone
	if e.Healthy(e.Before) {
		since.At = e.Up
	}
	for _, state := range e.States {
		if !e.Healthy(state) {
			since = Milestone{}
		} else if !since.Reached() {
			since = Milestone{At: max(state.At, e.Up), Late: state.Late}
		}
	}
	return since
}

// Healthy reports whether a state shows the pod running and Ready. After a
// reboot the API goes on showing the dead containers so, until the kubelet knows better.
func (e Episode) Healthy(state PodState) bool {
	return state.Ready && !state.Ended() && !slices.ContainsFunc(e.Pod.Containers, func(container Container) bool {
		now := state.Container(container.Name)
		dead := e.Kind == workloads.Reboot && now.ID == e.Before.Container(container.Name).ID
		return container.Kind != Init && (!now.Running || dead)
	})
}

// Control returns the [RestartControl] pod of the restart, or nil.
func (e Episode) Control() *Pod {
	for _, pod := range slices.Backward(e.Pod.Batch.Pods) {
		if pod.Sent < e.Down {
			break
		}
		if pod.Role == RestartControl && pod.Node == e.Node && pod.Sent < e.Until {
			return pod
		}
	}
	return nil
}

// Replaced returns when the watch showed the main container running anew after
// it was told to crash.
func (p *Pod) Replaced() Milestone {
	var crashed string
	for _, state := range p.History {
		switch main := state.Container(MainContainer); {
		case p.Crash == nil || state.At < p.Crash.Sent:
			crashed = main.ID
		case main.Running && main.ID != crashed:
			return Milestone{At: state.At, Late: state.Late}
		}
	}
	return Milestone{}
}
