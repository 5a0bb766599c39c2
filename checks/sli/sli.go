// Package sli judges whether the kubelet's startup histograms are true.
//
// The kubelet times a pod from its creationTimestamp, which is cut to whole
// seconds. Our figure starts from the same rounded time, so the two should
// agree to within the instruments' tolerance.
package sli

import (
	"fmt"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// Rubric has the checks and measures of the kubelet's startup metrics.
var Rubric = checks.Rubric{
	Checks: []checks.Check{
		{ID: "sli.init-excluded", Summary: "The SLI leaves out the time that init containers run, and nothing else.", Judge: perCase(aboutInit, judgeSLI)},
		{ID: "sli.pull-excluded", Summary: "The SLI leaves out image pulls, subtracts nothing twice, and is never negative.", Judge: checks.PerCase(aboutPulls, judgePulls)},
		{ID: "sli.stateful-excluded", Summary: "The SLI leaves out stateful pods, and counts those with stateless volumes.", Judge: perCase(aboutVolumes, judgeSLI)},
		{ID: "sli.unschedulable-excluded", Summary: "The SLI leaves out pods that could not be scheduled at once.", Judge: perCase(aboutHolds, judgeSLI)},
		{ID: "sli.counted-once", Summary: "Each pod that starts gives exactly one sample.", Judge: perCase(scraped, judgeCount)},
		{ID: "sli.short-lived", Summary: "A pod gives its sample even if a container has ended before all are seen running.", Judge: perCase(exits, judgeShortLived)},
		{ID: "sli.total", Summary: "The total histogram has each pod's whole time, from creation until its sample is taken.", Judge: perCase(scraped, judgeTotal)},
		{ID: "sli.timely", Summary: "The sample is taken when the watch shows the pod started.", Judge: perSuite("samples", eachSample(judgeTimely))},
		{ID: "sli.accuracy", Summary: "A sample counts from when its pod was really created.", Judge: perSuite("samples", eachSample(judgeAccuracy))},
		{ID: "sli.pod-start", Summary: "The pod-start histogram has one sample a pod, from its arrival until it runs.", Judge: perSuite("scrapes", podStart)},
		{ID: "sli.sandbox", Summary: "The sandbox histogram has one sample a pod, of a length that a sandbox can take.", Judge: perSuite("scrapes", sandbox)},
		{ID: "sli.image-pull", Summary: "The image-pull histogram has one sample a pull, of that pull's length.", Judge: perSuite("scrapes", imagePull)},
	},
	Measures: []checks.Measure{
		ofSingles(results.KubeletSLI, func(a *account) (float64, bool) { return a.sli.Sum, a.sli.Count == 1 }),
		ofSingles(results.ExpectedSLI, func(a *account) (float64, bool) {
			return a.pods[0].total - a.pods[0].Excluded.Lo, a.sli.Count == 1
		}),
		ofSingles(results.Rounding, func(a *account) (float64, bool) {
			return a.pods[0].total - a.pods[0].Started.At.Since(a.pods[0].Due), true
		}),
	},
	Notes: sidecarNotes,
}

// scraped leaves out pods that meet a restart on their way up, which a kubelet
// rightly does not count, and those that exit, which have a check of their own.
func scraped(c *evidence.Case) bool {
	return checks.Witnessed(c) && !exits(c) && (!c.Spec.Restarts() || c.Spec.RestartWhen == workloads.WhenReady)
}

func exits(c *evidence.Case) bool { return c.Spec.Exits() }

// specified leaves out sidecars, of which the SLO says nothing.
func specified(c *evidence.Case) bool { return scraped(c) && c.Spec.Sidecars == 0 }

func hasVolume(c *evidence.Case) bool {
	return c.Spec.Volume != "" && c.Spec.Volume != workloads.NoVolume
}

func counts(spec *workloads.Case) bool { return !spec.Stateful() && !spec.Held() }

func aboutInit(c *evidence.Case) bool {
	return specified(c) && counts(&c.Spec) && !c.Spec.Pulls() && (c.Spec.InitContainers > 0 || !hasVolume(c))
}

func aboutPulls(c *evidence.Case) bool   { return specified(c) && counts(&c.Spec) && c.Spec.Pulls() }
func aboutVolumes(c *evidence.Case) bool { return specified(c) && hasVolume(c) && !c.Spec.Held() }
func aboutHolds(c *evidence.Case) bool   { return specified(c) && c.Spec.Held() }

func sidecarNotes(c *evidence.Case) []string {
	if !scraped(c) || c.Spec.Sidecars == 0 {
		return nil
	}
	for _, a := range accountsOf(c) {
		if a.single() && a.sli.Count == 1 {
			pod := a.pods[0]
			return []string{fmt.Sprintf("The SLO says nothing of sidecars. Of the %s that pod %s took, %s were pulls and init runs, and the kubelet's SLI left out %s.",
				checks.Seconds(a.total.Sum), pod.Name, checks.Seconds(pod.Excluded.Lo), checks.Seconds(a.total.Sum-a.sli.Sum))}
		}
	}
	return nil
}

// ofSingles makes a measure of the pods whose own sample is known.
func ofSingles(name workloads.Measure, of func(*account) (float64, bool)) checks.Measure {
	return checks.Measure{Name: name, Samples: func(c *evidence.Case) []checks.Sample {
		if !scraped(c) {
			return nil
		}
		var samples []checks.Sample
		for _, a := range accountsOf(c) {
			if !a.single() {
				continue
			}
			if value, ok := of(a); ok {
				sample := checks.Exact(value)
				sample.Pod = a.pods[0].Pod
				samples = append(samples, sample)
			}
		}
		return samples
	}}
}
