// Package drive is the half of startline that touches a cluster. It creates
// pods, injects faults, and records what the instruments see. It judges nothing.
package drive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/observe"
)

// parallelRequests bounds requests that are not part of the load.
const parallelRequests = 8

// Rig is a cluster with the instruments of one run on it.
type Rig struct {
	Cluster cluster.Cluster
	Info    cluster.Info
	// Config has no client-side rate limit, so no throttling enters a measure.
	Config *rest.Config
	Client kubernetes.Interface
	// RunID is in the name and the labels of all that the run creates.
	RunID    string
	Seed     uint64
	Progress io.Writer

	journal *evidence.Journal
	abort   func(error)
	// background outlasts an interrupt, so that clean-up is watched too.
	background context.Context
	stop       context.CancelFunc
	registry   *registry
	session    *Session
	suites     int
	// serving is a time by which the kubelets that now run were serving.
	serving evidence.Time
	// leftovers delete what would outlive the run on a shared cluster.
	leftovers []func(context.Context) error
}

// Options are what a rig needs beside its cluster.
type Options struct {
	Journal  *evidence.Journal
	RunID    string
	Seed     uint64
	Progress io.Writer
	// Abort ends the run.
	Abort func(error)
}

// NewRig records the cluster and starts the instruments that serve a whole run.
func NewRig(ctx context.Context, c cluster.Cluster, options Options) (*Rig, error) {
	config := c.RESTConfig()
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	protobuf := rest.CopyConfig(config)
	protobuf.ContentType = runtime.ContentTypeProtobuf
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfigAndClient(protobuf, transport)
	if err != nil {
		return nil, err
	}
	r := &Rig{
		Cluster: c, Info: c.Info(), Config: config, Client: client,
		RunID: options.RunID, Seed: options.Seed, Progress: options.Progress, journal: options.Journal, abort: options.Abort,
	}
	r.serving = evidence.Now()
	r.journal.Append(evidence.Record{Cluster: new(c.Info())})
	if err := r.readClocks(ctx, transport); err != nil {
		return nil, err
	}
	r.background, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.Supervise(c.Crashed())
	return r, nil
}

func (r *Rig) readClocks(ctx context.Context, client *http.Client) error {
	if r.Info.SameClock || r.Info.Simulated {
		return nil
	}
	return r.eachNode(ctx, func(ctx context.Context, node string) error {
		offset, err := observe.ClockOffset(ctx, client, r.kubelet(node, "healthz").URL().String())
		if err != nil {
			return fmt.Errorf("reading the clock of node %s: %w", node, err)
		}
		r.journal.Append(evidence.Record{Clock: &evidence.Clock{Node: node, Offset: offset.Mid(), Error: offset.Radius()}})
		return nil
	})
}

// kubelet returns a request to a node's kubelet, through the API server.
func (r *Rig) kubelet(node, path string) *rest.Request {
	return r.Client.CoreV1().RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy").Suffix(path).
		SetHeader("Accept", "text/plain, */*")
}

func (r *Rig) eachNode(ctx context.Context, do func(context.Context, string) error) error {
	return Each(ctx, r.Info.Nodes, do)
}

// Each calls do for each item, a few at a time, and stops at the first error.
func Each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}

// Leave registers the removal of something that would outlive the run on a
// shared cluster. On a cluster of the run's own, it goes with the cluster.
func (r *Rig) Leave(remove func(context.Context) error) {
	if r.Info.Shared {
		r.leftovers = append(r.leftovers, remove)
	}
}

// cleanUpTimeout bounds the clean-up of a shared cluster.
const cleanUpTimeout = 10 * time.Minute

// Close removes what the run made in a shared cluster, and stops the
// instruments. It leaves the cluster itself to the caller.
func (r *Rig) Close() error {
	defer r.stop()
	ctx, cancel := context.WithTimeout(r.background, cleanUpTimeout)
	defer cancel()
	var problems []error
	if r.session != nil && r.Info.Shared {
		problems = append(problems, r.session.close(ctx))
	}
	for _, remove := range r.leftovers {
		problems = append(problems, remove(ctx))
	}
	r.registry.close()
	if err := errors.Join(problems...); err != nil {
		return fmt.Errorf("cleaning up (`startline clean --provider existing` tries again): %w", err)
	}
	return nil
}
