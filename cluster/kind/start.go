package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	kindlib "sigs.k8s.io/kind/pkg/cluster"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/kubeletconfig"
)

// startTimeout is longer than kubeadm's own, whose errors say more.
const startTimeout = 10 * time.Minute

func (c *kindCluster) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	fmt.Fprintf(c.Progress, "starting the kind cluster %s on %s\n", c.claim.name, c.engine)
	for _, step := range []func(context.Context) error{c.createNodes, c.prepareNodes, c.bringUp, c.describe} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// createNodes cannot interrupt kind, which takes a few seconds.
func (c *kindCluster) createNodes(ctx context.Context) error {
	err := c.engine.provider().Create(c.claim.name,
		kindlib.CreateWithV1Alpha4Config(c.kindConfig()),
		kindlib.CreateWithKubeconfigPath(c.claim.kubeconfig()),
		kindlib.CreateWithRetain(true), // Close is quicker
		kindlib.CreateWithStopBeforeSettingUpKubernetes(true))
	if err != nil {
		return fmt.Errorf("creating the nodes: %w", withOutput(err))
	}
	containers, err := c.engine.provider().ListNodes(c.claim.name)
	if err != nil {
		return withOutput(err)
	}
	for _, container := range containers {
		c.info.Nodes = append(c.info.Nodes, container.String())
	}
	slices.Sort(c.info.Nodes) // "control-plane" comes before "worker"

	nodes := make([]*node, len(containers))
	var group errgroup.Group
	for i, name := range c.info.Nodes {
		group.Go(func() (err error) {
			nodes[i], err = connect(ctx, c.engine, name, c.agent)
			return err
		})
	}
	err = group.Wait()
	c.nodes = slices.DeleteFunc(nodes, func(n *node) bool { return n == nil })
	return err
}

func (c *kindCluster) prepareNodes(ctx context.Context) error {
	version, err := c.nodes[0].Run(ctx, nil, "cat /kind/version")
	if err != nil {
		return err
	}
	if err := c.checkVersion(version); err != nil {
		return err
	}
	if err := c.eachNode(ctx, func(ctx context.Context, i int, n *node) error { return n.prepare(ctx, c.plan, i) }); err != nil {
		return err
	}
	for pod, flags := range extraFlags {
		if err := c.nodes[0].write(ctx, "/etc/startline/patches/"+pod+"+json.yaml", "644", strings.NewReader(flagsPatch(flags))); err != nil {
			return err
		}
	}
	return nil
}

// bringUp gives up as soon as a kubelet fails, where kubeadm would wait for minutes.
func (c *kindCluster) bringUp(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	for _, n := range c.nodes {
		go func() {
			if _, err := n.Run(ctx, nil, "until systemctl is-failed --quiet kubelet; do sleep 0.5; done"); err == nil {
				cancel(fmt.Errorf("the kubelet on %s failed; its log ends:\n%s", n.name, n.logTail(ctx, "kubelet")))
			}
		}()
	}
	var loading errgroup.Group
	loading.Go(func() error {
		err := c.eachNode(ctx, c.loadImages)
		if err != nil {
			cancel(err)
		}
		return err
	})
	if err := c.runKubeadm(ctx); err != nil {
		cancel(err)
	}
	_ = loading.Wait() // its error is the cause
	return context.Cause(ctx)
}

func (c *kindCluster) runKubeadm(ctx context.Context) error {
	// Its standard output is progress, and could hold the token.
	if _, err := c.nodes[0].Run(ctx, nil, "kubeadm init --config=/kind/kubeadm.conf --skip-token-print"); err != nil {
		return fmt.Errorf("kubeadm init: %w", err)
	}
	var joins errgroup.Group
	for _, n := range c.nodes[1:] {
		joins.Go(func() error {
			if _, err := n.Run(ctx, nil, "kubeadm join --config=/kind/kubeadm.conf"); err != nil {
				return fmt.Errorf("kubeadm join on %s: %w", n.name, err)
			}
			return nil
		})
	}
	if err := errors.Join(c.readKubeconfig(), joins.Wait()); err != nil {
		return err
	}
	return c.awaitSettled(ctx)
}

func (c *kindCluster) readKubeconfig() error {
	kubeconfig, err := c.engine.provider().KubeConfig(c.claim.name, false)
	if err != nil {
		return withOutput(err)
	}
	if c.config, err = clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig)); err != nil {
		return err
	}
	c.config.QPS = -1
	return nil
}

func (c *kindCluster) awaitSettled(ctx context.Context) error {
	client, err := corev1client.NewForConfig(c.config)
	if err != nil {
		return err
	}
	var pending error
	if wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 4*time.Minute, true, func(ctx context.Context) (bool, error) {
		pending = c.unsettled(ctx, client)
		return pending == nil, nil
	}) != nil {
		return fmt.Errorf("the cluster did not settle: %w", pending)
	}
	return nil
}

// unsettled says what still keeps a pod from starting at once, or from being
// the only one that starts.
func (c *kindCluster) unsettled(ctx context.Context, client corev1client.CoreV1Interface) error {
	if _, err := client.ConfigMaps(metav1.NamespaceDefault).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{}); err != nil {
		return err
	}
	if _, err := client.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return err
	}
	for _, name := range c.info.Nodes {
		node, err := client.Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		ready := func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}
		notReady := func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady }
		if !slices.ContainsFunc(node.Status.Conditions, ready) || slices.ContainsFunc(node.Spec.Taints, notReady) {
			return fmt.Errorf("node %s is not Ready", name)
		}
	}
	for _, program := range staticPods {
		pod, err := client.Pods(metav1.NamespaceSystem).Get(ctx, program+"-"+c.nodes[0].name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if pod.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("pod %s is %s", pod.Name, pod.Status.Phase)
		}
	}
	return nil
}

// describe identifies the programs that are running, and begins to watch them.
func (c *kindCluster) describe(ctx context.Context) (err error) {
	first := c.nodes[0]
	c.info.Provider, c.info.WitnessImage, c.info.FeatureGates = "kind", c.witness.Ref, c.FeatureGates
	if c.info.KubeletConfig, err = kubeletconfig.Describe(c.kubeletConfig); err != nil {
		return err
	}
	const bootID = "/proc/sys/kernel/random/boot_id"
	theirs, err := first.Run(ctx, nil, "cat "+bootID)
	if err != nil {
		return err
	}
	ours, _ := os.ReadFile(bootID) // only Linux has it
	c.info.SameClock = theirs == strings.TrimSpace(string(ours))

	first.controlPlane = map[string]string{}
	for _, program := range staticPods {
		if first.controlPlane[program], err = first.Run(ctx, nil, `pidof -s "$1"`, program); err != nil {
			return fmt.Errorf("%s is not running: %w; its log ends:\n%s", program, err, first.logTail(ctx, program))
		}
		c.watch(first, program, first.controlPlane[program])
	}
	if err := c.identifyComponents(ctx); err != nil {
		return err
	}
	return c.eachNode(ctx, func(ctx context.Context, i int, n *node) error {
		if err := errors.Join(c.startService(ctx, n, "containerd"), c.startService(ctx, n, "kubelet")); err != nil || c.kubelet.Path == "" {
			return err
		}
		running := c.info.Components["kubelet"]
		if i > 0 {
			var err error
			if running, err = n.identify(ctx, serviceFile, "kubelet"); err != nil {
				return err
			}
		}
		if running.SHA256 != c.kubelet.SHA256 {
			return fmt.Errorf("the running kubelet has the SHA-256 %s, not %s of %s", running.SHA256, c.kubelet.SHA256, c.Kubelet)
		}
		return nil
	})
}

// serviceFile prints the path of the very file that a service is running.
const serviceFile = `echo "/proc/$(systemctl show --value --property=MainPID "$1")/exe"`

func (c *kindCluster) identifyComponents(ctx context.Context) error {
	c.info.Components = map[string]cluster.Component{}
	var mu sync.Mutex
	var group errgroup.Group
	identify := func(program, findFile, arg string) {
		group.Go(func() error {
			component, err := c.nodes[0].identify(ctx, findFile, arg)
			if err != nil {
				return fmt.Errorf("identifying %s: %w", program, err)
			}
			mu.Lock()
			defer mu.Unlock()
			c.info.Components[program] = component
			return nil
		})
	}
	identify("kubelet", serviceFile, "kubelet")
	identify("containerd", serviceFile, "containerd")
	identify("runc", `command -v "$1" || command -v runc`, runcPath)
	for program, pid := range c.nodes[0].controlPlane {
		identify(program, `echo "/proc/$1/exe"`, pid)
	}
	return group.Wait()
}
