package workloads

import (
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Case is one combination of a [Matrix], with defaults filled in. Matrix
// documents the fields.
type Case struct {
	// Params are the dimensions that the scenario named; they identify the case.
	Params Params `json:"params"`

	Containers     int      `json:"containers,omitempty"`
	Runtime        Duration `json:"runtime,omitempty"`
	InitContainers int      `json:"initContainers,omitempty"`
	InitRuntime    Duration `json:"initRuntime,omitempty"`
	Sidecars       int      `json:"sidecars,omitempty"`
	Volume         Volume   `json:"volume,omitempty"`

	ImageSize     Bytes      `json:"imageSize,omitempty"`
	InitImageSize Bytes      `json:"initImageSize,omitempty"`
	ImageCache    ImageCache `json:"imageCache,omitempty"`
	ImagePulls    ImagePulls `json:"imagePulls,omitempty"`
	PullBandwidth Bytes      `json:"pullBandwidth,omitempty"`
	PullFailures  int        `json:"pullFailures,omitempty"`

	Probe                 Probe        `json:"probe,omitempty"`
	ProbeHandler          ProbeHandler `json:"probeHandler,omitempty"`
	ProbeInitialDelay     Duration     `json:"probeInitialDelay,omitempty"`
	ProbePeriod           Duration     `json:"probePeriod,omitempty"`
	ProbeTimeout          Duration     `json:"probeTimeout,omitempty"`
	ProbeFailureThreshold int          `json:"probeFailureThreshold,omitempty"`
	WarmUp                Duration     `json:"warmUp,omitempty"`

	Priority       int32    `json:"priority,omitempty"`
	SchedulingGate Duration `json:"schedulingGate,omitempty"`
	Unschedulable  Duration `json:"unschedulable,omitempty"`

	KubeletAge     KubeletAge  `json:"kubeletAge,omitempty"`
	KubeletRestart Restart     `json:"kubeletRestart,omitempty"`
	RestartWhen    RestartWhen `json:"restartWhen,omitempty"`
}

// Duration is a length of time, written with its unit: "2s".
type Duration time.Duration

// Seconds returns the duration in the unit of every measure.
func (d Duration) Seconds() float64 { return time.Duration(d).Seconds() }

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText writes the duration with its unit.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a duration with its unit.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Bytes is a size, written as a Kubernetes quantity: "10Mi".
type Bytes int64

// MiB is a mebibyte.
const MiB Bytes = 1 << 20

func (b Bytes) String() string { return resource.NewQuantity(int64(b), resource.BinarySI).String() }

// MarshalText writes the size as a quantity.
func (b Bytes) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText reads a quantity.
func (b *Bytes) UnmarshalText(text []byte) error {
	quantity, err := resource.ParseQuantity(string(text))
	*b = Bytes(quantity.Value())
	return err
}

// Volume is the kind of volume that a pod mounts.
type Volume string

// The volumes. Only HostPath makes a pod stateful.
const (
	NoVolume    Volume = "none"
	EmptyDir    Volume = "emptyDir"
	ConfigMap   Volume = "configMap"
	Secret      Volume = "secret"
	DownwardAPI Volume = "downwardAPI"
	Projected   Volume = "projected"
	HostPath    Volume = "hostPath"
)

// ImageCache says whether a node has a pod's image before the pod comes.
type ImageCache string

// The states of the image cache.
const (
	Cold   ImageCache = "cold"   // each pod has an image of its own
	Shared ImageCache = "shared" // the case's pods share an image that no node has yet
	Cached ImageCache = "cached" // they share one that was pulled beforehand
)

// ImagePulls is how the kubelet orders its pulls.
type ImagePulls string

// The orders of pulls. With neither, the kubelet's configuration is left alone.
const (
	Serial   ImagePulls = "serial"
	Parallel ImagePulls = "parallel"
)

// Probe is a kind of probe.
type Probe string

// The kinds of probe.
const (
	NoProbe   Probe = "none"
	Startup   Probe = "startup"
	Readiness Probe = "readiness"
	Liveness  Probe = "liveness"
	AllProbes Probe = "all"
)

// ProbeHandler is how a probe reaches the container.
type ProbeHandler string

// The probe handlers.
const (
	HTTP ProbeHandler = "http"
	TCP  ProbeHandler = "tcp"
	GRPC ProbeHandler = "grpc"
	Exec ProbeHandler = "exec"
)

// KubeletAge is the kubelet's uptime when pods arrive, against the probe period.
type KubeletAge string

// The ages. With neither, pods meet the kubelet as it is.
const (
	Young   KubeletAge = "young"
	Settled KubeletAge = "settled"
)

// Restart is a fault that a case's pods live through.
type Restart string

// The restarts.
const (
	NoRestart Restart = "none"
	Graceful  Restart = "graceful"
	Kill      Restart = "kill"
	Reboot    Restart = "reboot"
)

// RestartWhen is what the pods are doing when the restart comes.
type RestartWhen string

// The moments of a restart.
const (
	WhenReady        RestartWhen = "ready"
	WhenPulling      RestartWhen = "pulling"
	WhenInitializing RestartWhen = "initializing"
)

// Restarts reports whether the case's pods live through a restart.
func (c Case) Restarts() bool { return c.KubeletRestart != "" && c.KubeletRestart != NoRestart }

// Exits reports whether the pods' main containers end by themselves.
func (c Case) Exits() bool { return c.Runtime > 0 }

// Pulls reports whether the case has an image other than the witness's.
func (c Case) Pulls() bool { return c.ImageSize > 0 || c.InitImageSize > 0 && c.InitContainers > 0 }

// Stateful reports whether the startup SLO leaves the pods out for their volume.
func (c Case) Stateful() bool { return c.Volume == HostPath }

// Held reports whether the pods cannot be scheduled at once.
func (c Case) Held() bool { return c.SchedulingGate > 0 || c.Unschedulable > 0 }

// Probes lists the probes of the first main container.
func (c Case) Probes() []Probe {
	switch c.Probe {
	case "", NoProbe:
		return nil
	case AllProbes:
		return []Probe{Startup, Readiness, Liveness}
	default:
		return []Probe{c.Probe}
	}
}
