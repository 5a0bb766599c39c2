package drive

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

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
	if overrides != b.overrides || b.Age == workloads.Young && !b.youngEnough(ctx) {
		if err := b.reconfigure(ctx, overrides); err != nil {
			return err
		}
	}
	if b.Age != workloads.Settled {
		return nil
	}
	// Each pod needs a kubelet that has been up for its own period by the time that it is due.
	var settled float64
	for _, slot := range b.Pods {
		if c := b.cases[slot.Case]; c.KubeletAge == workloads.Settled {
			settled = max(settled, c.ProbePeriod.Seconds()-slot.Due.Seconds())
		}
	}
	return b.eachNode(ctx, func(ctx context.Context, node string) error {
		return sleepUntil(ctx, b.proberStart(ctx, node).latest.Add(settled))
	})
}

// youngEnough reports whether the last pod would reach each kubelet in its first period.
func (b *batch) youngEnough(ctx context.Context) bool {
	const toReachKubelet = 0.5
	lastPod := evidence.Now().Add(b.Pods[len(b.Pods)-1].Due.Seconds() + toReachKubelet)
	period := math.Inf(1)
	for _, slot := range b.Pods {
		if c := b.cases[slot.Case]; c.KubeletAge == workloads.Young && c.ProbePeriod > 0 {
			period = min(period, c.ProbePeriod.Seconds())
		}
	}
	return !slices.ContainsFunc(b.Info.Nodes, func(node string) bool {
		return lastPod.Since(b.proberStart(ctx, node).earliest) >= period
	})
}

type timeBounds struct{ earliest, latest evidence.Time }

// proberStart bounds when a kubelet's prober began to count its uptime: after
// the process started, and before it served.
func (s *Session) proberStart(ctx context.Context, node string) timeBounds {
	const slowestStartUp = 30
	scrape := s.kubeletEndpoint(node).Scrape(ctx, evidence.Before)
	if scrape.ProcessStart == 0 {
		return timeBounds{latest: s.serving}
	}
	var clock evidence.Clock
	s.View(func(suite *evidence.Suite) { clock = suite.Run.Clocks[node] })
	process := evidence.Time(0).Add(scrape.ProcessStart - clock.Offset)
	return timeBounds{process, min(s.serving, process.Add(slowestStartUp))}
}

func sleepUntil(ctx context.Context, at evidence.Time) error {
	return observe.Sleep(ctx, time.Duration(at-evidence.Now()))
}

// reconfigure restarts the kubelets, which have no pods of ours.
func (s *Scenario) reconfigure(ctx context.Context, overrides string) error {
	s.overrides = overrides
	control := s.Cluster.(cluster.KubeletControl)
	if err := s.eachNode(ctx, func(ctx context.Context, node string) error {
		if err := control.StopKubelet(ctx, node, cluster.Graceful); err != nil {
			return err
		}
		return control.StartKubelet(ctx, node, []byte(overrides))
	}); err != nil {
		return err
	}
	return s.awaitKubelets(ctx)
}

// awaitKubelets waits until the kubelets, some of which were started again, serve.
func (s *Session) awaitKubelets(ctx context.Context) error {
	err := s.eachNode(ctx, s.awaitKubelet)
	s.serving = evidence.Now()
	return err
}

func (s *Session) awaitKubelet(ctx context.Context, node string) error {
	return observe.Await(ctx, 2*time.Minute, "the restarted kubelet of node "+node, func(ctx context.Context) error {
		return s.kubelet(node, "healthz").Do(ctx).Error()
	})
}
