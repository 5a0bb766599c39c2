package kind

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
)

// staticPods are the control plane's programs.
var staticPods = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}

// podPatch takes away a static pod's probes, so that it is settled as soon as it
// runs and is never killed for being slow, and trades memory for CPU.
const podPatch = `spec: {containers: [{name: %s, startupProbe: null, readinessProbe: null, livenessProbe: null,
  env: [{name: GOGC, value: "400"}]}]}`

// staticPodFlags keeps disks, elections and clients' rate limits from setting the pace of a run.
func staticPodFlags(pod string, gates []string) []string {
	switch pod {
	case "etcd":
		return []string{"--unsafe-no-fsync=true", "--heartbeat-interval=10", "--election-timeout=50"}
	case "kube-apiserver":
		return append([]string{"--disable-admission-plugins=TaintNodesByCondition"}, gates...)
	}
	return append([]string{"--leader-elect=false", "--kube-api-qps=5000", "--kube-api-burst=5000"}, gates...)
}

// patchControlPlane must come before the image's kubelet is replaced. That one
// knows the same feature gates as the control plane, which would refuse others.
func (n *node) patchControlPlane(ctx context.Context, featureGates map[string]bool) error {
	var gates []string
	if len(featureGates) > 0 {
		help, err := n.Run(ctx, nil, kubeletPath+" --help")
		if err != nil {
			return err
		}
		words := strings.Fields(help)
		for _, gate := range slices.Sorted(maps.Keys(featureGates)) {
			if slices.Contains(words, gate+"=true|false") {
				gates = append(gates, fmt.Sprintf("--feature-gates=%s=%t", gate, featureGates[gate]))
			}
		}
	}
	for _, pod := range staticPods {
		var flags bytes.Buffer
		for _, flag := range staticPodFlags(pod, gates) {
			fmt.Fprintf(&flags, "- {op: add, path: /spec/containers/0/command/-, value: %q}\n", flag)
		}
		if err := errors.Join(
			n.write(ctx, path.Join(patchDir, pod+".yaml"), "644", strings.NewReader(fmt.Sprintf(podPatch, pod))),
			n.write(ctx, path.Join(patchDir, pod+"+json.yaml"), "644", &flags)); err != nil {
			return err
		}
	}
	return nil
}

// initPatch leaves out the taint on the first node, certificate rotation,
// and the add-ons, whose pods would be in the kubelet's histograms. The token
// replaces kind's, which is the same in every cluster.
const initPatch = `kind: InitConfiguration
skipPhases: [preflight, mark-control-plane, kubelet-finalize, addon]
patches: {directory: ` + patchDir + `}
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
	}
	for range p.Nodes - 1 {
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, Image: p.image})
	}
	if p.runc != "" {
		config.ContainerdConfigPatches = []string{runcPatch}
	}
	return config
}
