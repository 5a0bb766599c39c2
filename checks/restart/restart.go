// Package restart judges what becomes of pods when their kubelet restarts, or
// their node reboots.
package restart

import (
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/workloads"
)

// Comeback is the part of [Rubric] that says whether pods come back, and when.
var Comeback = checks.Rubric{
	Checks: []checks.Check{
		{ID: "restart.all-recovered", Summary: "Every pod is running and Ready again after a restart.", Judge: checks.PerCase(restarted, allRecovered)},
		{ID: "restart.no-readmission-failure", Summary: "No pod fails when a restarted kubelet admits it again.", Judge: perEpisode(restarted, readmitted)},
	},
	Measures: []checks.Measure{{Name: workloads.MeasureRecovery, Samples: recoveries}},
}

// Rubric has the checks and measures of restarts.
var Rubric = checks.Rubric{
	Checks: slices.Concat(Comeback.Checks, []checks.Check{
		{ID: "restart.containers-kept", Summary: "A kubelet restart leaves running containers alone.", Judge: perEpisode(hadContainers, containersKept)},
		{ID: "restart.stays-ready", Summary: "A Ready pod stays Ready through a kubelet restart.", Judge: perEpisode(wasReady, staysReady)},
		{ID: "restart.startup-probe-once", Summary: "A kubelet restart runs no startup probe again.", Judge: perEpisode(passedStartup, startupProbeOnce)},
		{ID: "restart.no-new-samples", Summary: "A restarted kubelet takes startup samples of new pods only.", Judge: checks.PerCase(restarted, noNewSamples)},
		{ID: "restart.crash-restarted", Summary: "A container that crashes after a kubelet restart is restarted.", Judge: checks.PerCase(outlived, crashesRestarted)},
	}),
	Measures: Comeback.Measures,
}

// The defects that these checks predict.
const (
	resetsReadiness     = "restart-resets-readiness"
	repeatsStartupProbe = "restart-repeats-startup-probe"
	resetsYoung         = "restart-resets-young-containers"
	strandsCrashed      = "restart-strands-crashed-container"
)

func restarted(c *evidence.Case) bool { return checks.Witnessed(c) && c.Spec.Restarts() }

// outlived reports whether the case's containers outlive the kubelet.
func outlived(c *evidence.Case) bool {
	return restarted(c) && c.Spec.KubeletRestart != workloads.Reboot
}

func hadContainers(c *evidence.Case) bool {
	return outlived(c) && c.Spec.RestartWhen != workloads.WhenPulling
}

func wasReady(c *evidence.Case) bool { return outlived(c) && c.Spec.RestartWhen == workloads.WhenReady }

func passedStartup(c *evidence.Case) bool { return wasReady(c) && has(&c.Spec, workloads.Startup) }

func has(c *workloads.Case, kind workloads.Probe) bool { return slices.Contains(c.Probes(), kind) }

// perEpisode makes a check's Judge from a function of one pod at one restart.
// That returns nil if the pod was in no state to show anything.
func perEpisode(applies func(*evidence.Case) bool, judge func(evidence.Episode) *checks.Finding) func(*evidence.Suite) []checks.Finding {
	return checks.PerCase(applies, func(c *evidence.Case) checks.Finding { return combineEpisodes(c, judge) })
}

func combineEpisodes(c *evidence.Case, judge func(evidence.Episode) *checks.Finding) checks.Finding {
	var parts []checks.Finding
	for _, pod := range c.Pods {
		for _, e := range pod.Episodes() {
			if found := judge(e); found != nil {
				parts = append(parts, found.On(pod))
			}
		}
	}
	return checks.Combine("restarts of a pod", parts)
}

// tookOver is when the new kubelet had surely taken up its pods.
func tookOver(e evidence.Episode) evidence.Milestone {
	if control := e.Control(); control != nil {
		return control.Started
	}
	if e.Kind == workloads.Reboot {
		return e.Recovered()
	}
	return evidence.Milestone{}
}

// unless returns a pass that rests on nothing having happened, unless it could
// have happened unseen.
func unless(e evidence.Episode, pass checks.Finding) *checks.Finding {
	switch {
	case e.Pod.Batch.Suite.Blind(e.Down, e.Until):
		return new(checks.Inconclusive("the watch was down during the restart: run it again"))
	case !tookOver(e).Reached():
		return new(checks.Inconclusive("the kubelet of %s started no container after its restart, so it may not have seen %s", e.Node, e.Pod.Name))
	}
	return &pass
}

// after writes an instant as the time from the kubelet's start.
func after(e evidence.Episode, at evidence.Time) string {
	if at < e.Up {
		return "while the kubelet was down"
	}
	return checks.Seconds(at.Since(e.Up)) + " after the kubelet started"
}
