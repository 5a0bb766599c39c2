package suites

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/startline/startline/checks"
	gatechecks "github.com/startline/startline/checks/gates"
	"github.com/startline/startline/cluster/providers"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/components"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/drive/gates"
	"github.com/startline/startline/workloads"
)

// GatesSettings are the settings of the gates suite.
type GatesSettings struct {
	// Kueue is a version or a binary, and Config a file to lay over its shipped configuration.
	Kueue, Config string
	// Limit bounds the p95 of gate-removal.
	Limit time.Duration
	// Timeout is how long Kueue may make no progress before its pods count as stuck.
	Timeout time.Duration
}

var defaultGates = GatesSettings{Limit: time.Second, Timeout: 10 * time.Second}

var gatesSuite = Suite{
	Name:    "gates",
	Summary: "Kueue removes the scheduling gates of admitted pods promptly, and reports that truly.",
	prepare: func(ctx context.Context, s Settings) error {
		if s.Gates.Limit <= 0 || s.Gates.Timeout <= 0 {
			return fmt.Errorf("--gate-limit is %s and --gate-timeout is %s: expected both above zero", s.Gates.Limit, s.Gates.Timeout)
		}
		if provider, _ := providers.Resolve(s.Provider); provider != providers.Existing {
			return gates.Prepare(ctx, gatesOptions(s))
		}
		if s.Gates.Kueue != "" || s.Gates.Config != "" {
			return errors.New("--kueue and --kueue-config cannot change an existing cluster")
		}
		return nil
	},
	drive: func(ctx context.Context, session *drive.Session, s Settings) error {
		if session.Info.Shared {
			// There every pod runs, and thousands would not be welcome.
			s.Profile = Quick
		}
		if err := gates.Run(ctx, session, gatesOptions(s), pick(s.Profile, quickGates, fullGates)(s.Gates)); err != nil {
			return err
		}
		return session.Declare(plainGate(s), drive.Attention{}).Run(ctx)
	},
	rounds: func(ctx context.Context, session *drive.Session, s Settings) (drive.Round, error) {
		return gates.Rounds(ctx, session, gatesOptions(s), gates.Load{Name: "trickle", Pods: podsPerRound, Rate: podsPerRound})
	},
	rubrics: []checks.Rubric{gatechecks.Rubric},
	thresholds: []checks.Check{
		{ID: "gate.latency", Summary: "An admitted pod loses its gate within 1 s at p95, with 95% confidence."},
	},
	primary: workloads.MeasureGateRemoval,
	flags: func(flags *flag.FlagSet, s *Settings) {
		flags.StringVar(&s.Gates.Kueue, "kueue", s.Gates.Kueue, "Kueue's `version`, or its binary (default "+components.KueueVersion+")")
		flags.StringVar(&s.Gates.Config, "kueue-config", s.Gates.Config, "a Kueue Configuration `file` to lay over the shipped one")
		flags.DurationVar(&s.Gates.Limit, "gate-limit", s.Gates.Limit, "the limit of gate.latency")
		flags.DurationVar(&s.Gates.Timeout, "gate-timeout", s.Gates.Timeout, "how long Kueue may make no progress before its pods count as stuck")
	},
}

func gatesOptions(s Settings) gates.Options {
	return gates.Options{Kueue: s.Gates.Kueue, Config: s.Gates.Config, Timeout: s.Gates.Timeout, Progress: s.Progress}
}

func gateLatency(limit time.Duration) []workloads.Threshold {
	return []workloads.Threshold{{Name: "gate.latency", Measure: workloads.MeasureGateRemoval, Quantile: 0.95, Max: workloads.Duration(limit)}}
}

// quickGates runs side by side the loads that mostly wait for Kueue's timers.
func quickGates(s GatesSettings) [][]gates.Load {
	const topology, elastic = evidence.TopologyGate, evidence.ElasticGate
	return [][]gates.Load{
		{{Name: "conflicting", Pods: 4, Patch: gates.Conflicting}},
		{{Name: "burst", Pods: 60, Rate: 20, Burst: 12, ClusterQueues: 3, Thresholds: gateLatency(s.Limit)}},
		{
			{Name: "trickle", Pods: 20, Rate: 20, Delay: 500 * time.Millisecond},
			{Name: "refused", Pods: 1, Patch: gates.Refused, Gate: topology},
			{Name: "refused", Pods: 1, Patch: gates.Refused},
			{Name: "held", Pods: 3, Held: true},
			{Name: "groups", Pods: 3, Group: 3, Gate: topology},
			{Name: "jobs", Pods: 3, Group: 3, Gate: elastic},
			{Name: "groups", Pods: 6, Group: 3, Delay: 200 * time.Millisecond},
			{Name: "running", Pods: 2, Run: true, Delay: 200 * time.Millisecond},
		},
	}
}

// fullGates keeps within what Kueue can do as it ships. At 40 Workloads a second,
// or 1,000 at once, it falls seconds behind on two cores.
func fullGates(s GatesSettings) [][]gates.Load {
	const topology, elastic = evidence.TopologyGate, evidence.ElasticGate
	prompt, batched := gateLatency(s.Limit), gateLatency(s.Limit+gates.BatchPeriod)
	return [][]gates.Load{
		{{Name: "conflicting", Pods: 8, Patch: gates.Conflicting}},
		{{Name: "burst", Pods: 300, Rate: 20, Burst: 20, ClusterQueues: 3, Thresholds: prompt}},
		{{Name: "trickle", Pods: 2000, Rate: 20, ClusterQueues: 10, Thresholds: prompt}},
		{{Name: "held", Pods: 60, Rate: 20, Held: true, Thresholds: prompt}},
		{{Name: "groups", Pods: 300, Rate: 40, Group: 10, ClusterQueues: 3, Thresholds: prompt}},
		// Kueue finds each of these a place on a node, which has room for about a hundred.
		{{Name: "groups", Pods: 80, Rate: 40, Group: 4, Gate: topology, Thresholds: batched}},
		{{Name: "jobs", Pods: 100, Rate: 40, Group: 5, Gate: elastic, Thresholds: batched}},
		{{Name: "refused", Pods: 5, Patch: gates.Refused}, {Name: "refused", Pods: 5, Patch: gates.Refused, Gate: topology}},
		{{Name: "replaced", Pods: 3, Group: 2, Replaced: true}},
		{{Name: "running", Pods: 60, Rate: 4, Run: true, Thresholds: prompt}},
	}
}

// plainGate times a scheduling gate that startline itself removes, with no Kueue.
func plainGate(s Settings) workloads.Scenario {
	return workloads.Scenario{
		Name: "plain-gate", Pods: pick(s.Profile, 2, 30),
		Matrix: workloads.Matrix{SchedulingGate: []workloads.Duration{workloads.Duration(100 * time.Millisecond)}},
	}
}
