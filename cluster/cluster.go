// Package cluster says what startline needs from a Kubernetes cluster.
//
// A provider (packages local, kind and existing) returns a [Cluster]. What it
// can do beyond serving the API is an ability: one of the other interfaces of
// this package, which a suite asks for with a type assertion. No suite asks
// for a provider by name.
package cluster

import (
	"context"
	"io"
	"net"
	"time"

	"k8s.io/client-go/rest"
)

// Cluster is a running cluster whose nodes are Ready and can run the witness.
type Cluster interface {
	// RESTConfig returns a copy of the credentials that the harness uses.
	RESTConfig() *rest.Config
	Info() Info
	// Crashed delivers an error when a component ends without having been told to.
	Crashed() <-chan error
	// Close removes all that the provider started. It may be called twice.
	Close() error
}

// Info describes a cluster. It is stored in the evidence, so it holds no
// credential and no path.
type Info struct {
	Provider string `json:"provider"`
	// Nodes are the nodes that measured pods run on.
	Nodes []string `json:"nodes"`
	// NodeSelector, when set, keeps pods on Nodes.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Components is keyed by program: "kubelet", "kube-apiserver", "containerd", "runc", ...
	Components    map[string]Component `json:"components"`
	KubeletConfig string               `json:"kubeletConfig,omitempty"`
	FeatureGates  map[string]bool      `json:"featureGates,omitempty"`
	WitnessImage  string               `json:"witnessImage"`
	// ImageRepository holds the pushed test images of a cluster that is no [ImageHost].
	ImageRepository string `json:"imageRepository,omitempty"`
	// Shared marks a cluster that outlives the run and may serve other people.
	Shared bool `json:"shared,omitempty"`
	// SameClock says that the nodes run on the harness's kernel.
	SameClock bool `json:"sameClock,omitempty"`
	// Simulated says that KWOK plays the nodes: no kubelet and no container runs.
	Simulated bool `json:"simulated,omitempty"`
}

// Component identifies one program under test.
type Component struct {
	Version string `json:"version,omitempty"`
	SHA256  string `json:"sha256,omitempty"`
}

// Stop is a way to take a kubelet down.
type Stop string

// The ways to take a kubelet down.
const (
	Graceful Stop = "graceful" // SIGTERM; containers keep running
	Kill     Stop = "kill"     // SIGKILL; containers keep running
	Reboot   Stop = "reboot"   // SIGKILL to the kubelet, the runtime and every pod; disks are kept
)

// KubeletControl is the ability to stop and start a node's kubelet.
type KubeletControl interface {
	// StopKubelet returns once the kubelet is gone. After a Reboot the pods'
	// processes are gone too, and the runtime is serving again.
	StopKubelet(ctx context.Context, node string, how Stop) error
	// StartKubelet returns once the process exists, before it serves. The
	// fields of overrides, KubeletConfiguration YAML that may be empty, are
	// laid over the cluster's own until the next start.
	StartKubelet(ctx context.Context, node string, overrides []byte) error
}

// KubeletLogs is the ability to read a node's kubelet log.
type KubeletLogs interface {
	// KubeletLog returns, in order and across restarts, at least every line
	// written from since until now.
	KubeletLog(ctx context.Context, node string, since time.Time) (io.ReadCloser, error)
}

// RegistryAddress is where the nodes of an [ImageHost] find the harness's
// registry, over plain HTTP.
const RegistryAddress = "localhost:5000"

// ImageHost is the ability to have nodes pull from the harness.
type ImageHost interface {
	// ListenRegistry accepts what any node dials to RegistryAddress. Only one
	// such listener is open at a time.
	ListenRegistry(ctx context.Context) (net.Listener, error)
	// RemoveImages deletes images from every node. A missing one is no error.
	RemoveImages(ctx context.Context, refs []string) error
}

// ProgramHost is the ability to run a controller beside the API server. The
// two share a loopback interface that other users of the host cannot reach.
type ProgramHost interface {
	StartProgram(ctx context.Context, program Program) (Process, error)
	// DialProgram connects to a port of that loopback interface.
	DialProgram(ctx context.Context, port int) (net.Conn, error)
}

// Program is a Linux binary to run with KUBECONFIG naming an administrator's
// credentials.
type Program struct {
	// Name names its log, NAME.log in [Options.LogDir].
	Name   string
	Binary string
	Args   []string
	// Files are written first, by absolute path below /etc/NAME, where the
	// host does not see them.
	Files map[string][]byte
}

// Process is a running [Program].
type Process interface {
	// Exited delivers an error if the program ends before Stop is called.
	Exited() <-chan error
	Stop() error
}
