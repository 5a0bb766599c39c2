//go:build linux

package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/local/internal/sandbox"
)

// startTimeout bounds a start whose context has no deadline. Builds are not counted.
const startTimeout = 2 * time.Minute

// Available says whether this process can start a local cluster.
func Available() bool { return os.Geteuid() == 0 }

// Prepare builds all that Start needs for these options.
func Prepare(ctx context.Context, options cluster.Options) error {
	_, err := newPlan(ctx, options)
	return err
}

// Clean removes the empty cgroups that killed runs have left, which is all
// that they can leave. It never touches a live run. Start does the same.
func Clean(progress io.Writer) error {
	if !Available() {
		return nil
	}
	removed, err := sandbox.Sweep()
	if progress != nil {
		for _, name := range removed {
			fmt.Fprintln(progress, "removed cgroup", name)
		}
	}
	return err
}

// Start starts a cluster, and returns once a pod can run on each node. The
// context bounds only the start. The result is a [*Cluster], or a
// [*ControlPlane] if its nodes are simulated.
func Start(ctx context.Context, options cluster.Options) (cluster.Cluster, error) {
	if !Available() {
		return nil, errors.New("the local provider needs root: run with sudo, or use --provider kind")
	}
	plan, err := newPlan(ctx, options)
	if err != nil {
		return nil, err
	}
	plane, err := newControlPlane(plan)
	if err != nil {
		return nil, err
	}
	var started cluster.Cluster = plane
	startNodes := plane.simulateNodes
	if !options.Simulated {
		withNodes := &Cluster{ControlPlane: plane}
		started, startNodes = withNodes, withNodes.startNodes
	}

	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("not ready after %s", startTimeout))
		defer cancel()
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return plane.start(ctx) })
	group.Go(func() error { return startNodes(ctx) })
	// What cannot be removed now harms no new cluster, and Clean reports it.
	_ = Clean(nil)
	if err := group.Wait(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the local cluster: %w", err), started.Close())
	}
	return started, nil
}

// RESTConfig returns an administrator's credentials. Any process can use them,
// through a port on 127.0.0.1; clients in this one bypass that relay.
func (p *ControlPlane) RESTConfig() *rest.Config { return rest.CopyConfig(p.config) }

// Info describes the cluster.
func (p *ControlPlane) Info() cluster.Info {
	info := p.plan.info
	info.Nodes = slices.Clone(info.Nodes)
	info.Components = maps.Clone(info.Components)
	info.FeatureGates = maps.Clone(info.FeatureGates)
	return info
}

// Crashed delivers an error when a component ends without having been told to.
func (p *ControlPlane) Crashed() <-chan error { return p.supervisor.crashed }

// Close kills every process of the cluster, and returns once all is gone.
func (p *ControlPlane) Close() error { return p.closeWith(nil) }

// Close kills every process of the cluster, and returns once all is gone.
func (c *Cluster) Close() error { return c.closeWith(c.nodes) }

func (p *ControlPlane) closeWith(nodes []*node) error {
	p.supervisor.closing.Store(true)
	errs := make([]error, len(nodes))
	var closers sync.WaitGroup
	for i, node := range nodes {
		closers.Go(func() { errs[i] = node.close() })
	}
	p.relay.Close()
	err := p.sandbox.Close()
	closers.Wait()
	p.http.CloseIdleConnections()
	p.supervisor.closeLogs()
	return errors.Join(append(errs, err)...)
}
