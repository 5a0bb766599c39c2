//go:build linux

package local

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"

	"github.com/startline/startline/cluster/local/internal/sandbox"
)

const (
	etcdAddress           = "127.0.0.1:2379"
	serviceAccountKeyFile = configDir + "service-account.key"
)

// controlPlaneCommand trades memory for CPU: the control plane shares its
// cores with the nodes, and allocates most while it starts.
func (p *plan) controlPlaneCommand(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(p.programs[name], args...)
	if !p.info.Simulated {
		cmd.Env = []string{"GOGC=400"}
	}
	return cmd
}

func (p *plan) etcd() *exec.Cmd {
	return p.controlPlaneCommand("etcd",
		"--data-dir="+sandbox.ScratchDir+"/etcd",
		"--listen-client-urls=http://"+etcdAddress,
		"--advertise-client-urls=http://"+etcdAddress,
		"--unsafe-no-fsync",
		"--quota-backend-bytes=8589934592",
		// A lone member still waits out an election.
		"--heartbeat-interval=10", "--election-timeout=50",
		"--log-level=error",
	)
}

func (p *plan) apiServer(ctx context.Context) *exec.Cmd {
	return p.withGates(ctx, p.controlPlaneCommand("kube-apiserver",
		"--etcd-servers=http://"+etcdAddress,
		"--advertise-address="+controlPlaneIP.Addr().String(),
		"--secure-port=443",
		"--service-cluster-ip-range="+serviceCIDR,
		"--tls-cert-file="+certFile, "--tls-private-key-file="+keyFile,
		"--client-ca-file="+caFile,
		"--anonymous-auth=false",
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction",
		// Nodes are not tainted while they start, so none waits for a controller
		// to lift the taint. The controller still taints one that falls unready.
		"--disable-admission-plugins=TaintNodesByCondition",
		"--allow-privileged",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file="+serviceAccountKeyFile,
		"--service-account-signing-key-file="+serviceAccountKeyFile,
		"--kubelet-certificate-authority="+caFile,
		"--kubelet-client-certificate="+certFile, "--kubelet-client-key="+keyFile,
		"--kubelet-preferred-address-types=InternalIP",
	))
}

// clientFlags keep a client's rate limit from setting the pace of a run.
var clientFlags = []string{"--kubeconfig=" + kubeconfigFile, "--leader-elect=false", "--kube-api-qps=5000", "--kube-api-burst=5000"}

func (p *plan) scheduler(ctx context.Context) *exec.Cmd {
	return p.withGates(ctx, p.controlPlaneCommand("kube-scheduler", append([]string{
		"--bind-address=127.0.0.1",
		"--tls-cert-file=" + certFile, "--tls-private-key-file=" + keyFile,
	}, clientFlags...)...))
}

func (p *plan) controllerManager(ctx context.Context) *exec.Cmd {
	controllers := "*"
	if p.info.Simulated {
		controllers += ",-node-lifecycle-controller" // simulated nodes send no heartbeats
	}
	return p.withGates(ctx, p.controlPlaneCommand("kube-controller-manager", append([]string{
		"--controllers=" + controllers,
		"--secure-port=0",
		"--root-ca-file=" + caFile,
		"--service-account-private-key-file=" + serviceAccountKeyFile,
		"--flex-volume-plugin-dir=" + sandbox.ScratchDir + "/volume-plugins",
	}, clientFlags...)...))
}

// withGates passes on the feature gates that a program lists in its help. A
// kubelet of another version may have gates that the control plane would refuse.
func (p *plan) withGates(ctx context.Context, cmd *exec.Cmd) *exec.Cmd {
	if len(p.info.FeatureGates) == 0 {
		return cmd
	}
	help, helpErr := exec.CommandContext(ctx, cmd.Path, "--help").Output()
	for _, gate := range slices.Sorted(maps.Keys(p.info.FeatureGates)) {
		if helpErr != nil || p.info.Simulated || bytes.Contains(help, []byte("kube:"+gate+"=")) {
			cmd.Args = append(cmd.Args, fmt.Sprintf("--feature-gates=%s=%t", gate, p.info.FeatureGates[gate]))
		}
	}
	return cmd
}
