package kind

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/kubeletconfig"
)

// ownKubeletConfig lets the kubelet run on cgroup v1, and with no CAP_SYS_RESOURCE.
const ownKubeletConfig = "{failCgroupV1: false, oomScoreAdj: 0}"

// configureFirstKubelet waits for kubeadm to start the kubelet, which in turn
// waits for its configuration. kubeadm never sees the user's fields, so it
// cannot drop one that is newer than it is.
func (c *kindCluster) configureFirstKubelet(ctx context.Context, n *node) error {
	config, err := n.Run(ctx, nil, "until [[ -f /etc/startline/asked ]]; do sleep 0.02; done; cat /var/lib/kubelet/config.yaml")
	if err != nil {
		return err
	}
	n.kubeadmConfig = []byte(config)
	return c.configureKubelet(ctx, n, nil)
}

func (c *kindCluster) configureKubelet(ctx context.Context, n *node, overrides []byte) error {
	config, err := kubeletconfig.Merge(n.kubeadmConfig, []byte(ownKubeletConfig), c.kubeletConfig, overrides)
	if err != nil {
		return err
	}
	return n.write(ctx, kubeletConfigPath, "600", bytes.NewReader(config))
}

func (c *kindCluster) StartKubelet(ctx context.Context, name string, overrides []byte) error {
	n, err := c.node(name)
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.unwatch["kubelet"] != nil {
		return fmt.Errorf("the kubelet on %s has not been stopped", name)
	}
	if err := c.configureKubelet(ctx, n, overrides); err != nil {
		return err
	}
	return c.startService(ctx, n, "kubelet")
}

func (c *kindCluster) StopKubelet(ctx context.Context, name string, how cluster.Stop) error {
	n, err := c.node(name)
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch how {
	case cluster.Graceful:
		return n.stopService(ctx, "kubelet", "TERM")
	case cluster.Kill:
		return n.stopService(ctx, "kubelet", "KILL")
	case cluster.Reboot:
		return c.reboot(ctx, n)
	}
	return fmt.Errorf("unknown way to stop a kubelet: %q", how)
}

// startService starts a unit unless it is running, and watches it.
func (c *kindCluster) startService(ctx context.Context, n *node, unit string) error {
	pid, err := n.Run(ctx, nil, `systemctl start "$1"; systemctl show --value --property=MainPID "$1"`, unit)
	if err != nil {
		return fmt.Errorf("starting %s on %s: %w", unit, n.name, err)
	}
	n.unwatch[unit] = c.watch(n, unit, pid)
	return nil
}

func (n *node) stopService(ctx context.Context, unit, signal string) error {
	if unwatch := n.unwatch[unit]; unwatch != nil {
		unwatch()
		delete(n.unwatch, unit)
	}
	// "stop" itself sends SIGTERM, and waits.
	const script = `pid=$(systemctl show --value --property=MainPID "$1")
		[[ $pid == 0 || $2 == TERM ]] || kill -s "$2" "$pid"
		systemctl stop "$1"`
	if _, err := n.Run(ctx, nil, script, unit, signal); err != nil {
		return fmt.Errorf("stopping %s on %s: %w", unit, n.name, err)
	}
	return nil
}

// reboot spares the control plane's pods, through which the harness watches the others.
func (c *kindCluster) reboot(ctx context.Context, n *node) error {
	for _, unit := range []string{"kubelet", "containerd"} {
		if err := n.stopService(ctx, unit, "KILL"); err != nil {
			return err
		}
	}
	listing, err := n.Run(ctx, nil, "ps -e -o pid=,ppid=,comm=")
	if err != nil {
		return err
	}
	// A process may end by itself before it is killed.
	const kill = `kill -KILL "$@" 2>/dev/null || true
		for pid; do while [[ -e /proc/$pid ]]; do sleep 0.01; done; done
		cat /proc/sys/kernel/random/uuid >` + bootIDPath
	if _, err := n.Run(ctx, nil, kill, podProcesses(listing, slices.Collect(maps.Values(n.controlPlane)))...); err != nil {
		return err
	}
	return c.startService(ctx, n, "containerd")
}

// podProcesses picks from lines of "PID PARENT COMMAND" each pod's shim and all
// below it, except in the pods of the spared processes.
func podProcesses(listing string, spared []string) []string {
	children := map[string][]string{}
	var pids []string
	for line := range strings.Lines(listing) {
		if fields := strings.Fields(line); len(fields) >= 3 {
			children[fields[1]] = append(children[fields[1]], fields[0])
			if fields[2] == "containerd-shim" {
				pids = append(pids, fields[0])
			}
		}
	}
	pids = slices.DeleteFunc(pids, func(shim string) bool {
		return slices.ContainsFunc(children[shim], func(pid string) bool { return slices.Contains(spared, pid) })
	})
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}
