package suites

import (
	"time"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/checks/restart"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/workloads"
)

var restartSuite = Suite{
	Name:       "restart",
	Summary:    "Pods live through a kubelet restart undisturbed, and come back after a reboot.",
	scenarios:  restartScenarios,
	attention:  drive.Attention{Histograms: true, Crashes: true},
	rubrics:    []checks.Rubric{restart.Rubric},
	thresholds: []checks.Check{recoveryThreshold},
	primary:    workloads.MeasureRecovery,
}

var recoveryThreshold = checks.Check{
	ID:      "restart.recovery",
	Summary: "The median recovery is within the probe period and 10 s or, after a reboot, 60 s, with 95% confidence.",
}

// atOnce is the RestartAge that waits for nothing.
const atOnce = workloads.Duration(time.Millisecond)

func restartScenarios(s Settings) []workloads.Scenario {
	every := []workloads.Restart{workloads.Graceful, workloads.Kill, workloads.Reboot}
	restarts := pick(s.Profile, every[:1], every)
	period := pick(s.Profile, secs(2), secs(5))
	// Five pods are the fewest that bound a median. The slowest to start come first, and so age first.
	running := workloads.Scenario{Name: "restart", Pods: 5, Order: workloads.Sequential, Include: []workloads.Matrix{
		{KubeletRestart: restarts, Probe: []workloads.Probe{workloads.Startup}, ProbePeriod: period, Sidecars: []int{1}},
		// A lapse of readiness lasts as long as one probe, and exec is the slowest.
		{KubeletRestart: restarts, Probe: []workloads.Probe{workloads.Readiness}, ProbePeriod: period, ProbeHandler: []workloads.ProbeHandler{workloads.Exec}},
	}}
	if s.Profile == Quick {
		return []workloads.Scenario{running}
	}
	running.Include = append(running.Include,
		workloads.Matrix{KubeletRestart: restarts},
		workloads.Matrix{KubeletRestart: restarts, Probe: []workloads.Probe{workloads.AllProbes}, ProbePeriod: period},
	)
	young := workloads.Scenario{Name: "young", Pods: 3, RestartAge: atOnce, Matrix: workloads.Matrix{
		KubeletRestart: every[:1], Probe: []workloads.Probe{workloads.AllProbes}, ProbePeriod: secs(2),
	}}
	return []workloads.Scenario{running, young, {Name: "midway", Pods: 2, Include: []workloads.Matrix{
		{KubeletRestart: restarts, RestartWhen: []workloads.RestartWhen{workloads.WhenPulling}, ImageSize: mebibytes(10)},
		{KubeletRestart: restarts, RestartWhen: []workloads.RestartWhen{workloads.WhenInitializing}, InitContainers: []int{1}, InitRuntime: secs(4)},
	}}}
}
