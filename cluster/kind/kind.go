// Package kind runs a cluster in containers, with kind on Docker or Podman.
//
// kind makes the nodes and their kubeadm configuration. This package then puts
// the programs under test in place and runs kubeadm itself, so the kubelet
// under test is the only one that ever runs, and a start can be cancelled.
package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"github.com/startline/startline/cluster"
)

type kindCluster struct {
	*plan
	claim *claim
	// nodes begins with the one that also runs the control plane.
	nodes  []*node
	config *rest.Config
	info   cluster.Info

	// life ends when Close is called: what ends after it has not crashed.
	life      context.Context
	end       context.CancelFunc
	crashed   chan error
	close     func() error
	listening atomic.Bool
}

var _ interface {
	cluster.KubeletControl
	cluster.KubeletLogs
	cluster.ImageHost
	cluster.ProgramHost
} = (*kindCluster)(nil)

// Start returns a cluster that has every ability of package cluster. ctx limits
// only the start; if it fails, nothing is left.
func Start(ctx context.Context, options cluster.Options) (cluster.Cluster, error) {
	options.Progress = cmp.Or(options.Progress, io.Discard)
	plan, err := newPlan(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("kind: %w", err)
	}
	if err := plan.engine.clean(options.Progress); err != nil {
		fmt.Fprintln(options.Progress, "kind: what an earlier run left could not be removed:", err)
	}
	claim, err := newClaim()
	if err != nil {
		return nil, fmt.Errorf("kind: %w", err)
	}
	c := &kindCluster{plan: plan, claim: claim, crashed: make(chan error, 1)}
	c.life, c.end = context.WithCancel(context.Background())
	c.close = sync.OnceValue(c.tearDown)
	if err := c.start(ctx); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, fmt.Errorf("kind: %w", errors.Join(err, c.Close()))
	}
	return c, nil
}

func (c *kindCluster) RESTConfig() *rest.Config { return rest.CopyConfig(c.config) }

func (c *kindCluster) Info() cluster.Info {
	info := c.info
	info.Nodes, info.Components, info.FeatureGates = slices.Clone(info.Nodes), maps.Clone(info.Components), maps.Clone(info.FeatureGates)
	return info
}

func (c *kindCluster) Crashed() <-chan error { return c.crashed }

func (c *kindCluster) Close() error { return c.close() }

func (c *kindCluster) tearDown() error {
	c.end()
	logsErr := c.saveLogs()
	err := c.engine.remove(c.claim)
	for _, node := range c.nodes {
		node.disconnect()
	}
	return errors.Join(logsErr, err)
}

func (c *kindCluster) node(name string) (*node, error) {
	for _, node := range c.nodes {
		if node.name == name {
			return node, nil
		}
	}
	return nil, fmt.Errorf("no node %q: the cluster has %q", name, c.info.Nodes)
}

// watch reports a crash if a process of a node ends, or the node does, before
// the returned function is called.
func (c *kindCluster) watch(node *node, program, pid string) context.CancelFunc {
	ctx, cancel := context.WithCancel(c.life)
	go func() {
		_, err := node.Run(ctx, nil, `[[ $1 == 0 ]] || tail --pid="$1" --sleep-interval=0.2 -f /dev/null`, pid)
		if err == nil {
			err = fmt.Errorf("%s on %s ended; its log ends:\n%s", program, node.name, node.logTail(ctx, program))
		} else {
			err = fmt.Errorf("node %s is gone: %w", node.name, err)
		}
		if ctx.Err() == nil {
			select {
			case c.crashed <- err:
			default: // the first crash is the news
			}
		}
	}()
	return cancel
}
