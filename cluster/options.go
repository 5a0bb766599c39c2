package cluster

import "io"

// Options says which cluster to start. The zero value is the default cluster.
// A provider refuses an option that it cannot honour.
type Options struct {
	// Kubernetes is a version, or a folder of binaries.
	Kubernetes string
	// Kubelet is a version or a binary; empty means that of Kubernetes.
	Kubelet string
	// KubeletConfig is a KubeletConfiguration file, laid over the provider's own.
	KubeletConfig string
	FeatureGates  map[string]bool
	// Runc is the OCI runtime, or a wrapper around it.
	Runc string
	// NodeImage is kind's node image.
	NodeImage string
	// Nodes is the number of nodes; 0 means 1.
	Nodes int
	// Simulated has KWOK play the nodes.
	Simulated bool
	// LoadImages are image archives, or images of the local Docker or Podman,
	// to put on every node.
	LoadImages []string

	// Kubeconfig, Context, NodeSelector and ImageRepository pick an existing
	// cluster, the nodes to use in it, and the repository that it pulls from.
	Kubeconfig      string
	Context         string
	NodeSelector    string
	ImageRepository string

	// LogDir receives the components' logs; empty discards them.
	LogDir string
	// Progress receives a line for each slow step; nil discards them.
	Progress io.Writer
}
