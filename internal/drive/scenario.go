package drive

import (
	"context"
	"slices"
	"time"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
	"github.com/startline/startline/workloads"
)

// Attention says what to gather beyond the watch and the witness's lines. Each
// takes time, so a suite asks only for what its checks read.
type Attention struct {
	// Histograms scrapes the kubelets, and reads their logs, around each batch.
	Histograms bool
	// Probes keeps pods for some periods, and scrapes the probe counters.
	Probes bool
	// Crashes makes containers crash after a restart, to see them come back.
	Crashes bool
}

// Scenario is a scenario whose cases have been declared in a session.
type Scenario struct {
	*Session
	spec      workloads.Scenario
	attention Attention
	cases     []workloads.Case
	// ids has the ID of each case, or 0 for one that is skipped.
	ids []int
	// classes has the name of each priority's class.
	classes map[int32]string
	// overrides is the configuration that the kubelets were last started with.
	overrides string
}

// Declare records a scenario's cases, skipping those that the cluster cannot run.
func (s *Session) Declare(spec workloads.Scenario, attention Attention) *Scenario {
	if s.Info.Simulated {
		attention = Attention{}
	}
	scenario := &Scenario{Session: s, spec: spec.WithDefaults(), attention: attention, classes: map[int32]string{}}
	scenario.cases = scenario.spec.Cases()
	for _, c := range scenario.cases {
		plan := evidence.CasePlan{Scenario: spec.Name, Spec: c, Own: spec.Template != nil, Skipped: s.lacks(c)}
		for _, threshold := range spec.Thresholds {
			if threshold.Selects(c) && c.Has(threshold.Measure) {
				plan.Thresholds = append(plan.Thresholds, threshold)
			}
		}
		plan.Thresholds = withRecoveryLimit(plan, scenario.spec.Pods*scenario.spec.Restarts)
		id := s.AddCase(plan)
		if plan.Skipped != "" {
			id = 0
		}
		scenario.ids = append(scenario.ids, id)
	}
	return scenario
}

// withRecoveryLimit adds the default threshold on recovery to a case that has
// none of its own, and has samples enough to pass it.
func withRecoveryLimit(plan evidence.CasePlan, samples int) []workloads.Threshold {
	limit := workloads.Threshold{Name: "restart.recovery", Measure: workloads.MeasureRecovery, Quantile: 0.5, Max: plan.Spec.RecoveryLimit()}
	limited := slices.ContainsFunc(plan.Thresholds, func(own workloads.Threshold) bool { return own.Measure == limit.Measure })
	if limited || plan.Own || plan.Spec.RestartWhen != workloads.WhenReady || samples < stat.SamplesNeeded(limit.Quantile, 0) {
		return plan.Thresholds
	}
	return append(plan.Thresholds, limit)
}

// lacks names what a case needs and the cluster cannot do.
func (s *Session) lacks(c workloads.Case) string {
	_, controls := s.Cluster.(cluster.KubeletControl)
	_, hosts := s.Cluster.(cluster.ImageHost)
	switch {
	case s.Info.Simulated && (c.Pulls() || c.Exits() || c.InitContainers+c.Sidecars > 0 || c.Probes() != nil || c.Restarts()):
		return "simulated nodes run no containers and no kubelet"
	case !controls && (c.Restarts() || c.KubeletAge == workloads.Young || c.ImagePulls == workloads.Parallel):
		return "this cluster's kubelets cannot be restarted"
	case !hosts && c.PullFailures > 0:
		return "this cluster's nodes cannot pull from startline's own registry, which fails pulls on demand"
	case !hosts && c.Pulls() && s.Info.ImageRepository == "":
		return "this cluster has no test images: run `startline push` and give --image-repository"
	case s.Info.Shared && c.Stateful():
		return "a hostPath volume is beyond the restricted Pod Security level, to which startline keeps in a shared cluster"
	}
	return ""
}

// Runnable reports whether the cluster can run any of the cases, or else why not.
func (s *Scenario) Runnable() (bool, string) {
	return slices.Max(s.ids) > 0, s.lacks(s.cases[0])
}

// Run runs the scenario's batches, once. A comparison calls it for each round.
func (s *Scenario) Run(ctx context.Context) error {
	_, logs := s.Cluster.(cluster.KubeletLogs)
	// A histogram has no pod labels: with no log to tell pods apart, cases must take turns.
	plan := s.spec.Plan(len(s.Info.Nodes), s.attention.Histograms && !logs)
	for i, planned := range plan {
		planned.Pods = s.runnable(planned.Pods)
		if len(planned.Pods) == 0 {
			continue
		}
		s.Logf("%s, batch %d of %d: %d pods at %g/s", s.spec.Name, i+1, len(plan), len(planned.Pods), s.spec.Rate)
		b := &batch{Scenario: s, Batch: planned}
		if err := b.run(ctx); err != nil {
			return err
		}
	}
	if s.overrides == "" {
		return nil
	}
	if err := s.Drain(ctx); err != nil {
		return err
	}
	return s.reconfigure(ctx, "")
}

// WarmUp starts and removes some pods that are not measured, so that no round
// pays for the first use of anything.
func (s *Scenario) WarmUp(ctx context.Context) error {
	const pods = 5
	if err := s.BeginBatch(ctx, s.spec.Rate); err != nil {
		return err
	}
	var launches []Launch
	for range pods {
		launches = append(launches, Launch{Pod: s.PlainPod()})
	}
	names, err := s.Launch(ctx, slices.Values(launches))
	if err != nil {
		return err
	}
	_, err = s.WaitPods(ctx, names, time.Duration(s.spec.Timeout), func(pod *evidence.Pod) bool { return pod.Started.Reached() })
	s.EndBatch()
	return err
}

// runnable leaves out the pods of skipped cases, and closes up the rest.
func (s *Scenario) runnable(slots []workloads.Slot) []workloads.Slot {
	var kept []workloads.Slot
	for _, slot := range slots {
		if s.ids[slot.Case] != 0 {
			kept = append(kept, workloads.Slot{Case: slot.Case, Due: slots[len(kept)].Due})
		}
	}
	return kept
}
