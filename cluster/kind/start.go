package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"
	kindlib "sigs.k8s.io/kind/pkg/cluster"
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
	if err := c.nodes[0].patchControlPlane(ctx, c.FeatureGates); err != nil {
		return err
	}
	return c.eachNode(ctx, func(ctx context.Context, i int, n *node) error { return n.prepare(ctx, c.plan, i) })
}

// bringUp gives up as soon as a kubelet fails, where kubeadm would wait for minutes.
func (c *kindCluster) bringUp(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	untilUp, up := context.WithCancel(ctx)
	defer up()
	group.Go(func() error { return c.eachNode(ctx, c.loadImages) })
	group.Go(func() error {
		return c.eachNode(untilUp, func(ctx context.Context, _ int, n *node) error {
			err := c.configureFirstKubelet(ctx, n)
			if err == nil {
				_, err = n.Run(ctx, nil, "until systemctl is-failed --quiet kubelet; do sleep 0.5; done")
			}
			if err == nil {
				return fmt.Errorf("the kubelet failed; its log ends:\n%s", n.logTail(ctx, "kubelet"))
			}
			if ctx.Err() != nil {
				return nil
			}
			return err
		})
	})
	group.Go(func() error {
		defer up()
		return c.runKubeadm(ctx)
	})
	return group.Wait()
}

func (c *kindCluster) runKubeadm(ctx context.Context) error {
	// A kubelet that was quicker than the API server's bootstrap has been refused
	// its static pods' mirrors, and would not try again for a minute.
	const script = "kubeadm init --config=/kind/kubeadm.conf --skip-token-print; systemctl restart kubelet"
	if _, err := c.nodes[0].Run(ctx, nil, script); err != nil {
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
