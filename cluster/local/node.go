//go:build linux

package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/local/internal/sandbox"
	"github.com/startline/startline/internal/kubeletconfig"
)

// Cluster is a control plane with real nodes.
type Cluster struct {
	*ControlPlane
	nodes []*node
}

var _ interface {
	cluster.Cluster
	cluster.KubeletControl
	cluster.KubeletLogs
	cluster.ImageHost
	cluster.ProgramHost
} = (*Cluster)(nil)

// node is one machine of a cluster.
type node struct {
	plane *ControlPlane
	name  string
	port  sandbox.Port
	// machine holds what outlasts a reboot: the network and the disk.
	machine *sandbox.Sandbox
	log     kubeletLog

	mu         sync.Mutex
	boot       *sandbox.Sandbox
	containerd *process
	kubelet    *process
}

func (c *Cluster) startNodes(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, name := range c.plan.info.Nodes {
		n := &node{plane: c.ControlPlane, name: name, port: nodePort(name, i+1)}
		c.nodes = append(c.nodes, n)
		group.Go(func() error { return n.start(ctx) })
	}
	return group.Wait()
}

func (c *Cluster) node(name string) (*node, error) {
	i := slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == name })
	if i < 0 {
		return nil, fmt.Errorf("the cluster has no node %q", name)
	}
	return c.nodes[i], nil
}

func (n *node) start(ctx context.Context) error {
	if err := n.assemble(); err != nil {
		return err
	}
	if err := n.powerOn(ctx); err != nil {
		return err
	}
	for _, image := range n.plane.plan.images {
		if err := n.importImage(ctx, image); err != nil {
			return err
		}
	}
	if err := n.plane.awaitServing(ctx); err != nil {
		return err
	}
	if err := n.startKubelet(nil); err != nil {
		return err
	}
	if err := n.verifyKubelet(ctx); err != nil {
		return err
	}
	if err := n.plane.supervisor.await(ctx, n.name, n.ready); err != nil {
		return err
	}
	if err := n.awaitPodWatch(ctx); err != nil {
		return err
	}
	log, err := io.ReadAll(contents(n.log.file, 0))
	return errors.Join(err, kubeletconfig.CheckObeyed(n.plane.plan.kubeletConfig, log))
}

// assemble makes the machine: its network, its disk and the files on it.
func (n *node) assemble() (err error) {
	plan := n.plane.plan
	if n.machine, err = sandbox.New(n.name, plan.searchPath(), plan.hostPaths()); err != nil {
		return err
	}
	if err := errors.Join(n.machine.Cover("/var/lib"), n.machine.Cover("/var/log"), n.machine.Plug(n.plane.sandbox, n.port)); err != nil {
		return err
	}
	files, err := n.plane.authority.files("system:node:"+n.name, "system:nodes", n.port.Address.Addr())
	if err != nil {
		return err
	}
	maps.Copy(files, plan.nodeFiles(n.port.Behind))
	if err := n.machine.WriteFiles(files); err != nil {
		return err
	}
	if n.log.file, err = n.plane.supervisor.log(n.machine, "kubelet-"+n.name); err != nil {
		return err
	}
	return errors.Join(
		// The kubelet serves /var/log at /logs.
		n.machine.Bind(n.log.file.Name(), "/var/log/kubelet.log"),
		// A mount holds on to the file, even if the user rebuilds it during the run.
		n.machine.Bind(plan.programs["kubelet"], kubeletFile),
	)
}

// powerOn boots the machine as far as a serving containerd.
func (n *node) powerOn(ctx context.Context) error {
	boot, err := n.machine.Boot()
	if err != nil {
		return err
	}
	n.boot = boot
	if err := boot.Mask(kernelMasks()); err != nil {
		return err
	}
	cmd := exec.Command(n.plane.plan.programs["containerd"], "--config="+containerdConfigFile)
	containerd, err := n.plane.supervisor.start(boot, "containerd-"+n.name, cmd)
	if err != nil {
		return err
	}
	n.containerd = containerd
	return n.plane.supervisor.await(ctx, "containerd on "+n.name, n.runtimeReady)
}

// ready passes once the scheduler would put a pod on the node.
func (n *node) ready(ctx context.Context) error {
	node, err := n.plane.client.Nodes().Get(ctx, n.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key == corev1.TaintNodeNotReady {
			return errors.New("it has the taint " + taint.Key)
		}
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			if condition.Status != corev1.ConditionTrue {
				return errors.New(condition.Message)
			}
			return nil
		}
	}
	return errors.New("it has no Ready condition")
}

func (n *node) close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	var errs []error
	for _, box := range []*sandbox.Sandbox{n.boot, n.machine} {
		if box != nil {
			errs = append(errs, box.Close())
		}
	}
	return errors.Join(errs...)
}
