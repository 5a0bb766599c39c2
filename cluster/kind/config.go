package kind

import (
	"crypto/rand"
	"fmt"
	"maps"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
)

// staticPods are the control plane's programs.
var staticPods = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}

// extraFlags keep a busy machine or a slow disk from disturbing the control
// plane, and its own rate limits from slowing the removal of pods.
var extraFlags = map[string][]string{
	"etcd":                    {"--unsafe-no-fsync=true"},
	"kube-controller-manager": {"--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000"},
	"kube-scheduler":          {"--leader-elect=false"},
}

// flagsPatch is a JSON patch, for kubeadm, that adds flags to a static pod.
func flagsPatch(flags []string) string {
	var patch strings.Builder
	for _, flag := range flags {
		fmt.Fprintf(&patch, "- {op: add, path: /spec/containers/0/command/-, value: %q}\n", flag)
	}
	return patch.String()
}

// initPatch leaves out the taint on the first node, a restart of its kubelet,
// and the add-ons, whose pods would be in the kubelet's histograms. The token
// replaces kind's, which is the same in every cluster.
const initPatch = `kind: InitConfiguration
skipPhases: [preflight, mark-control-plane, kubelet-finalize, addon]
patches: {directory: /etc/startline/patches}
bootstrapTokens: [{token: %q}]`

const joinPatch = `kind: JoinConfiguration
discovery: {bootstrapToken: {token: %q}}`

// keysPatch saves the seconds that RSA keys take to make, where kubeadm can.
const keysPatch = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
encryptionAlgorithm: ECDSA-P256`

const runcPatch = `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
BinaryName = "` + runcPath + `"`

func (p *plan) kindConfig() *v1alpha4.Cluster {
	random := strings.ToLower(rand.Text())
	token := random[:6] + "." + random[6:22]
	config := &v1alpha4.Cluster{
		Nodes:                []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole, Image: p.image}},
		Networking:           v1alpha4.Networking{DisableDefaultCNI: true, KubeProxyMode: "none"},
		KubeadmConfigPatches: []string{fmt.Sprintf(initPatch, token), fmt.Sprintf(joinPatch, token), keysPatch},
		FeatureGates:         maps.Clone(p.FeatureGates),
	}
	for range p.Nodes - 1 {
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, Image: p.image})
	}
	if p.runc != "" {
		config.ContainerdConfigPatches = []string{runcPatch}
	}
	return config
}
