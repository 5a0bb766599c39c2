package drive

import (
	"context"
	"slices"
	"time"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/observe"
	"github.com/startline/startline/workloads"
)

const (
	// probeCounted is how long after a probe's arrival the kubelet has surely counted it.
	probeCounted = 0.5
	// probeGrace is how long an overdue probe is waited for, to tell late from never.
	probeGrace = 5
)

// watchProbes keeps the pods until their probes have come often enough to
// judge, and then scrapes the kubelets' count of them.
func (b *batch) watchProbes(ctx context.Context) error {
	var awaited []string
	for i, slot := range b.Pods {
		if b.cases[slot.Case].Probes() != nil {
			awaited = append(awaited, b.names[i])
		}
	}
	if !b.attention.Probes || len(awaited) == 0 {
		return nil
	}
	var last evidence.Time
	for {
		// Probes show only in the containers' logs, so those are polled.
		if err := b.CollectWitness(ctx, awaited); err != nil {
			return err
		}
		pause := 10 * time.Second
		b.View(func(suite *evidence.Suite) {
			awaited = slices.DeleteFunc(awaited, func(name string) bool {
				pod := suite.Pod(name)
				at, enough := probedEnough(pod)
				if enough || !mayYetBeProbed(pod) {
					last = max(last, at)
					return true
				}
				pause = min(pause, max(time.Duration(pod.Spec().ProbePeriod)/10, 250*time.Millisecond))
				return false
			})
		})
		if len(awaited) == 0 {
			break
		}
		if err := observe.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	if err := sleepUntil(ctx, last.Add(probeCounted)); err != nil {
		return err
	}
	return b.eachNode(ctx, b.scrapeProbes)
}

// probedEnough reports whether the pod has had all the probes that the checks
// need, and when the last of them came.
func probedEnough(pod *evidence.Pod) (last evidence.Time, enough bool) {
	for _, kind := range pod.Spec().Probes() {
		probes := pod.Probes(kind, 0, evidence.Now())
		wanted := 1 + pod.Spec().WatchedPeriods()
		switch {
		case kind == workloads.Startup:
			// The pod is Ready, so these are all that there will be.
			wanted = max(1, len(probes))
		case kind == workloads.Readiness && wanted > 1:
			// Until the pod is Ready, each sync probes it out of turn.
			wanted += max(0, len(pod.Probes(kind, 0, pod.Ready.At.Add(probeCounted)))-1)
		}
		if len(probes) < wanted {
			return 0, false
		}
		last = max(last, probes[wanted-1].At)
	}
	return last, true
}

func mayYetBeProbed(pod *evidence.Pod) bool {
	c := pod.Spec()
	due := max(pod.Started.At.Add(c.ProbeInitialDelay.Seconds()), pod.Ready.At).Add(float64(1+c.WatchedPeriods()) * c.ProbePeriod.Seconds())
	return pod.Started.Reached() && !pod.State.Ended() && evidence.Now() < due.Add(probeGrace)
}

func (s *Session) scrapeProbes(ctx context.Context, node string) error {
	scrape := observe.Endpoint{
		Target: evidence.ProbeMetrics, Node: node, Fetch: s.kubelet(node, "metrics/probes").DoRaw,
		Metrics: []string{evidence.ProbeTotal},
		Keep: func(labels map[string]string) bool {
			return labels["namespace"] == s.Namespace && labels["container"] == evidence.MainContainer
		},
	}.Scrape(ctx, evidence.Probed)
	s.Record(evidence.Record{At: scrape.At, Scrape: scrape})
	return context.Cause(ctx)
}
