package suites

import (
	"github.com/startline/startline/checks"
	"github.com/startline/startline/checks/probes"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/workloads"
)

var probesSuite = Suite{
	Name:      "probes",
	Summary:   "Startup, readiness and liveness probes come when they should, and are counted.",
	scenarios: probeScenarios,
	attention: drive.Attention{Probes: true},
	rubrics:   []checks.Rubric{probes.Rubric},
	primary:   workloads.MeasureFirstProbe,
}

// probeScenarios lists the cases that take longest first, so that they wait while the rest are created.
func probeScenarios(s Settings) []workloads.Scenario {
	var (
		startup   = []workloads.Probe{workloads.Startup}
		repeating = []workloads.Probe{workloads.Liveness, workloads.Readiness}
		each      = []workloads.Probe{workloads.Liveness, workloads.Readiness, workloads.Startup}
		all       = []workloads.Probe{workloads.AllProbes}
		handlers  = []workloads.ProbeHandler{workloads.HTTP, workloads.TCP, workloads.GRPC, workloads.Exec}
		young     = []workloads.KubeletAge{workloads.Young}
		settled   = []workloads.KubeletAge{workloads.Settled}
	)
	return []workloads.Scenario{{Name: "probes", Pods: pick(s.Profile, 1, 2), Include: pick(s.Profile,
		[]workloads.Matrix{
			{KubeletAge: young, Probe: startup, ProbePeriod: secs(5)},
			{KubeletAge: settled, Probe: all, ProbeInitialDelay: secs(3), ProbePeriod: secs(1)},
			{KubeletAge: settled, Probe: repeating, ProbeHandler: handlers, ProbePeriod: secs(2)},
			{KubeletAge: settled, Probe: startup, ProbeHandler: handlers, ProbePeriod: secs(5)},
		},
		[]workloads.Matrix{
			{KubeletAge: append(young, settled...), Probe: each, ProbeInitialDelay: secs(5, 0), ProbePeriod: secs(20)},
			{KubeletAge: young, Probe: each, ProbeHandler: handlers, ProbePeriod: secs(15)},
			{KubeletAge: settled, Probe: each, ProbeHandler: handlers, ProbeInitialDelay: secs(12), ProbePeriod: secs(5)},
			{KubeletAge: settled, Probe: all, ProbeInitialDelay: secs(5), ProbePeriod: secs(2), WarmUp: secs(10), ProbeFailureThreshold: []int{10}},
		},
	)}}
}
