package suites

import (
	"context"
	"flag"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/checks/priority"
	"github.com/startline/startline/checks/restart"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/workloads"
)

var prioritySuite = Suite{
	Name:      "priority",
	Summary:   "How much sooner high-priority pods are back after a reboot, and that critical pods preempt.",
	scenarios: priorityScenarios,
	drive: func(ctx context.Context, session *drive.Session, _ Settings) error {
		return session.Preempt(ctx)
	},
	rubrics:    []checks.Rubric{priority.Rubric},
	borrowed:   []checks.Rubric{restart.Comeback},
	thresholds: []checks.Check{recoveryThreshold},
	primary:    workloads.MeasureRecovery,
	flags: func(flags *flag.FlagSet, s *Settings) {
		flags.BoolVar(&s.PriorityOrder, "priority-order", s.PriorityOrder, "fail unless a rebooted node starts pods by priority, which no release promises")
	},
}

func priorityScenarios(s Settings) []workloads.Scenario {
	reboots := 1
	if s.Profile == Full || s.PriorityOrder {
		// A verdict on the order needs an interval.
		reboots = 6
	}
	created := func(name string, priorities ...int32) workloads.Scenario {
		return workloads.Scenario{
			Name: name, Pods: pick(s.Profile, 5, 20), Order: workloads.Sequential, Restarts: reboots,
			// A container's age matters only if it outlives the kubelet.
			RestartAge: atOnce,
			Matrix:     workloads.Matrix{Priority: priorities, KubeletRestart: []workloads.Restart{workloads.Reboot}},
		}
	}
	highestLast := created("priority", 1, 1000, 1000000)
	// The control shows what the order of admission can buy.
	return pick(s.Profile, []workloads.Scenario{highestLast}, []workloads.Scenario{highestLast, created("highest-first", 1000000, 1000, 1)})
}
