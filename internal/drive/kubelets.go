package drive

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/observe"
	"github.com/startline/startline/workloads"
)

// prepareKubelets gives the kubelets the configuration and the age that the batch asks for.
func (b *batch) prepareKubelets(ctx context.Context) error {
	var overrides string
	switch {
	case b.Pulls == workloads.Parallel:
		overrides = "serializeImagePulls: false\nmaxParallelImagePulls: 100\n"
	case b.Pulls == workloads.Serial && strings.Contains(b.Info.KubeletConfig, "ImagePulls"):
		overrides = "serializeImagePulls: true\nmaxParallelImagePulls: 1\n"
	}
	if overrides != b.overrides || b.Age == workloads.Young {
		if err := b.reconfigure(ctx, overrides); err != nil {
			return err
		}
	}
	if b.Age != workloads.Settled {
		return nil
	}
	// The prober's own clock starts a little after the process does.
	settled := b.longestPeriod().Seconds() + 1.5
	return b.eachNode(ctx, func(ctx context.Context, node string) error {
		scrape := b.kubeletEndpoint(node).Scrape(ctx, evidence.Before)
		uptime := math.Max(0, float64(scrape.At)/1e9-scrape.ProcessStart)
		return observe.Sleep(ctx, time.Duration((settled-math.Min(uptime, settled))*float64(time.Second)))
	})
}

func (b *batch) longestPeriod() (period time.Duration) {
	for _, slot := range b.Pods {
		period = max(period, time.Duration(b.cases[slot.Case].ProbePeriod))
	}
	return period
}

// reconfigure restarts the kubelets, which have no pods of ours.
func (s *Scenario) reconfigure(ctx context.Context, overrides string) error {
	s.overrides = overrides
	control := s.Cluster.(cluster.KubeletControl)
	return s.eachNode(ctx, func(ctx context.Context, node string) error {
		if err := control.StopKubelet(ctx, node, cluster.Graceful); err != nil {
			return err
		}
		if err := control.StartKubelet(ctx, node, []byte(overrides)); err != nil {
			return err
		}
		return s.AwaitKubelet(ctx, node)
	})
}

// AwaitKubelet waits until a kubelet that was started again serves.
func (s *Session) AwaitKubelet(ctx context.Context, node string) error {
	var last error
	if wait.PollUntilContextTimeout(ctx, pollPause, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		last = s.kubelet(node, "healthz").Do(ctx).Error()
		return last == nil, nil
	}) != nil && ctx.Err() == nil {
		return fmt.Errorf("the kubelet of node %s does not answer after its restart: %w", node, last)
	}
	return context.Cause(ctx)
}
