package evidence

import "github.com/startline/startline/workloads"

// Create is a create request, recorded as it leaves.
type Create struct {
	Pod string `json:"pod"`
	// Case is 0 for a pod that only helps others, and is not measured.
	Case int `json:"case,omitempty"`
	// Role tells apart pods that play different parts.
	Role string `json:"role,omitempty"`
	// Due is when the load called for it. Measures start here.
	Due Time `json:"due"`
	// Containers are listed in the order in which they start. They are left
	// out for a pod of one witness container with no probe.
	Containers []Container `json:"containers,omitempty"`
}

// Container is the little that is kept of a container's spec.
type Container struct {
	Name string        `json:"name"`
	Kind ContainerKind `json:"kind,omitempty"`
	// Image is empty for the witness's, which every node has.
	Image string `json:"image,omitempty"`
	// Startup and Readiness are the probes of a user's own container.
	Startup   *ProbeTiming `json:"startup,omitempty"`
	Readiness *ProbeTiming `json:"readiness,omitempty"`
}

// ContainerKind is the part that a container plays in its pod.
type ContainerKind string

// The kinds of container.
const (
	Main    ContainerKind = ""
	Init    ContainerKind = "init"
	Sidecar ContainerKind = "sidecar"
)

// ProbeTiming is a probe's initialDelaySeconds and periodSeconds.
type ProbeTiming struct {
	Delay  int32 `json:"delay"`
	Period int32 `json:"period"`
}

// Reply is the API server's answer to a create request.
type Reply struct {
	Pod   string `json:"pod"`
	Error string `json:"error,omitempty"`
}

// PodState is a pod as one watch event showed it.
type PodState struct {
	// At is copied from the record.
	At   Time   `json:"-"`
	Name string `json:"name"`
	// Created is the creationTimestamp in Unix seconds, which is all that it has.
	Created int64    `json:"created,omitempty"`
	Node    string   `json:"node,omitempty"`
	Gates   []string `json:"gates,omitempty"`
	Phase   string   `json:"phase,omitempty"`
	// Reason says why the pod failed, is being disrupted, or is not scheduled.
	Reason     string           `json:"reason,omitempty"`
	Ready      bool             `json:"ready,omitempty"`
	Containers []ContainerState `json:"containers,omitempty"`
	// Started says that every main container has been started at least once.
	Started     bool `json:"started,omitempty"`
	Terminating bool `json:"terminating,omitempty"`
	Deleted     bool `json:"deleted,omitempty"`
	// Late marks a state that came about at some time during a [Gap].
	Late bool `json:"late,omitempty"`
}

// ContainerState is a container's status.
type ContainerState struct {
	Name string `json:"name"`
	// ID is the start of the runtime's ID, which changes at a restart.
	ID      string `json:"id,omitempty"`
	Running bool   `json:"running,omitempty"`
	Exited  bool   `json:"exited,omitempty"`
	// Reason says why it is waiting or has exited.
	Reason string `json:"reason,omitempty"`
	// Probed is the status's "started": any startup probe has succeeded.
	Probed   bool  `json:"probed,omitempty"`
	Ready    bool  `json:"ready,omitempty"`
	Restarts int32 `json:"restarts,omitempty"`
}

// Container returns a container's status, or the zero status.
func (s *PodState) Container(name string) ContainerState {
	for _, container := range s.Containers {
		if container.Name == name {
			return container
		}
	}
	return ContainerState{}
}

// Ended reports whether the pod will change no more.
func (s *PodState) Ended() bool { return s.Deleted || s.Phase == "Failed" || s.Phase == "Succeeded" }

// Foreign says that someone else's pod changed on a node.
type Foreign struct {
	Node string `json:"node"`
}

// WitnessLine is a line that the witness logged inside a container.
type WitnessLine struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	// At is by the node's clock in the file, and by the harness's in a [Pod].
	At    Time         `json:"at"`
	Event WitnessEvent `json:"event"`
	// Probe and OK are the kind of a probe and the witness's answer.
	Probe workloads.Probe `json:"probe,omitempty"`
	OK    bool            `json:"ok,omitempty"`
}

// WitnessEvent is something that the witness logs.
type WitnessEvent string

// What the witness logs.
const (
	ProcessStart WitnessEvent = "start"
	ProcessExit  WitnessEvent = "exit"
	ProbeArrived WitnessEvent = "probe"
)

// LogRead says that a container's log could not be read, or now can again.
type LogRead struct {
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Lost      bool   `json:"lost,omitempty"`
}

// Transfer is one request that the harness's registry served.
type Transfer struct {
	Image  string `json:"image"`
	Start  Time   `json:"start"`
	End    Time   `json:"end"`
	Failed bool   `json:"failed,omitempty"`
	// Complete says that the image's big layer was sent to its end.
	Complete bool `json:"complete,omitempty"`
}

// PullEvent is a kubelet's Pulling or Pulled event. Only the time at which our
// watch showed it is used: a pull had begun, or ended, by then.
type PullEvent struct {
	// At is copied from the record.
	At        Time   `json:"-"`
	Pod       string `json:"pod"`
	Container string `json:"container"`
	Done      bool   `json:"done,omitempty"`
}

// KubeletSample is a kubelet's "Observed pod startup duration" line, in seconds.
type KubeletSample struct {
	Node string `json:"node"`
	// Pod is empty for someone else's pod.
	Pod   string  `json:"pod,omitempty"`
	SLI   float64 `json:"sli"`
	Total float64 `json:"total"`
	// Stateful says that the kubelet claims to have left the pod out of the SLI.
	Stateful bool `json:"stateful,omitempty"`
	// Stage is that of the first scrape that should hold the sample.
	Stage Stage `json:"stage"`
}
