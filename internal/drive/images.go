package drive

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/images"
	"github.com/startline/startline/internal/observe"
	"github.com/startline/startline/workloads"
)

// registry is the run's own registry. It starts with the first case that pulls.
type registry struct {
	*images.Registry
	server *http.Server
	// session is that whose evidence gets the transfers.
	session atomic.Pointer[Session]
}

func (r *registry) close() {
	if r != nil {
		r.server.Close()
	}
}

func (s *Session) startRegistry(ctx context.Context, host cluster.ImageHost) error {
	witness, err := images.Witness(ctx, runtime.GOARCH)
	if err != nil {
		return err
	}
	listener, err := host.ListenRegistry(s.background)
	if err != nil {
		return fmt.Errorf("opening the registry to the nodes: %w", err)
	}
	r := &registry{}
	r.Registry = images.NewRegistry(witness, s.Seed, func(request images.Request) {
		r.session.Load().Record(evidence.Record{Transfer: &evidence.Transfer{
			Image: request.Image, Start: evidence.TimeOf(request.Start), End: evidence.TimeOf(request.End),
			Failed: request.Failed, Complete: request.Complete,
		}})
	})
	r.server = &http.Server{Handler: r.Registry, ReadHeaderTimeout: time.Minute}
	s.registry = r
	// A registry that stops serving shows as pods that never start.
	go func() { _ = r.server.Serve(listener) }()
	return nil
}

// image returns the ref of an image of some size for a case. The name tells
// apart images that must each be pulled.
func (s *Session) image(ctx context.Context, c workloads.Case, name string, size workloads.Bytes) (string, error) {
	host, hosts := s.Cluster.(cluster.ImageHost)
	switch {
	case size == 0:
		return "", nil
	case !hosts:
		return images.PushedSized(s.Info.ImageRepository, int64(size)), nil
	case s.registry == nil:
		if err := s.startRegistry(ctx, host); err != nil {
			return "", err
		}
	}
	s.registry.session.Store(s)
	spec := images.Spec{Name: name, Size: int64(size)}
	if c.ImageCache != workloads.Cached {
		spec.Bandwidth, spec.Failures = int64(c.PullBandwidth), c.PullFailures
	}
	return s.registry.Add(spec)
}

func (s *Session) removeImages(ctx context.Context) error {
	refs := slices.Compact(slices.Sorted(slices.Values(s.images)))
	s.images = nil
	if host, hosts := s.Cluster.(cluster.ImageHost); hosts && len(refs) > 0 {
		return host.RemoveImages(ctx, refs)
	}
	return nil
}

// watchPulls records the kubelets' Pulling and Pulled events.
func (s *Session) watchPulls() error {
	if s.watchesPulls {
		return nil
	}
	s.watchesPulls = true
	// A pull's bounds hold without these events, so a gap here is no gap in the evidence.
	return observe.Follow(s.Watching, s.Client.CoreV1().Events(s.Namespace), observe.Watch{
		Selectors:   metav1.ListOptions{FieldSelector: "source=kubelet,reason!=Created,reason!=Started,reason!=Killing"},
		OnlyChanges: true,
		Gap:         func(evidence.Gap) {},
		Changed: func(change observe.Change) {
			if event := observe.PullEvent(change); event != nil {
				s.Record(evidence.Record{At: change.At, PullEvent: event})
			}
		},
	})
}
