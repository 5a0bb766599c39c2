package restart_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/startline/startline/checks/restart"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

const (
	withSidecar = "kubeletRestart=graceful,probe=startup,sidecars=1"
	readiness   = "kubeletRestart=graceful,probe=readiness"
	rebooted    = "kubeletRestart=reboot,probe=readiness"

	pass, fail, known, unclear = results.Pass, results.Fail, results.Known, results.Inconclusive
)

func TestRealKubelets(t *testing.T) {
	expected := map[string][]results.Verdict{
		"pods.all-started":               {pass},
		"restart.all-recovered":          {pass},
		"restart.no-readmission-failure": {pass},
		"restart.containers-kept":        {pass},
		"restart.stays-ready":            {pass},
		"restart.startup-probe-once":     {pass},
		"restart.no-new-samples":         {pass},
		"restart.crash-restarted":        {pass},
		"restart.recovery":               {pass},
	}
	assert.Equal(t, expected, fixture.Distinct(fixture.Judge(fixture.Load(t, "restart-v1.37.2"), restart.Rubric)))

	expected["restart.stays-ready"], expected["restart.startup-probe-once"] = []results.Verdict{known}, []results.Verdict{known}
	assert.Equal(t, expected, fixture.Distinct(fixture.Judge(fixture.Load(t, "restart-v1.34.3"), restart.Rubric)))
}

func TestDefectsThatCameWithTheFixForLostReadiness(t *testing.T) {
	stranded := fixture.Verdicts(fixture.Judge(fixture.Load(t, "restart-v1.35.0"), restart.Rubric), "restart.crash-restarted")
	assert.ElementsMatch(t, []results.Verdict{known, pass}, slices.Collect(maps.Values(stranded)), "only with a sidecar")

	const young = "kubeletRestart=graceful,probe=startup,probePeriod=2s"
	result := fixture.Judge(fixture.Load(t, "defects-v1.37.2"), restart.Rubric)
	for _, id := range []string{"restart.stays-ready", "restart.startup-probe-once"} {
		assert.Equal(t, known, fixture.Check(t, result, id, young).Verdict, id)
	}
	fixture.TryFaults(t, "defects-v1.37.2", restart.Rubric, []fixture.Fault{
		{Check: "restart.stays-ready", Name: "the containers were old", Case: young, Verdict: fail, Says: "was unready",
			Edit: fixture.EachPod(func(pod *evidence.Pod) { pod.Started.At = pod.Started.At.Add(-10) })},
	})
}

// lapse has the watch show a changed state for 100 ms, a second after the restart.
func lapse(change func(*evidence.PodState)) func(*evidence.Case) {
	return func(c *evidence.Case) {
		pod := c.Pods[0]
		e := pod.Episodes()[0]
		changed, restored := e.Before, e.Before
		changed.At, restored.At, changed.Containers = e.Up.Add(1), e.Up.Add(1.1), slices.Clone(changed.Containers)
		change(&changed)
		pod.History = append(pod.History, changed, restored)
		slices.SortStableFunc(pod.History, func(a, b evidence.PodState) int { return int(a.At - b.At) })
	}
}

// logs adds a witness line, a second after the restart.
func logs(line evidence.WitnessLine) func(*evidence.Case) {
	return fixture.EachPod(func(pod *evidence.Pod) {
		line.Container, line.At = evidence.MainContainer, pod.Faults()[0].Up.Add(1)
		pod.Witness = append(pod.Witness, line)
	})
}

// hideAfter drops the states that the watch showed from some moment on.
func hideAfter(moment func(*evidence.Pod) evidence.Time) func(*evidence.Case) {
	return fixture.EachPod(func(pod *evidence.Pod) {
		pod.History = slices.DeleteFunc(pod.History, func(state evidence.PodState) bool { return state.At >= moment(pod) })
	})
}

func countSamples(count func(old int) int64) func(*evidence.Case) {
	return func(c *evidence.Case) {
		scrape := c.Pods[0].Batch.Scrape(evidence.KubeletMetrics, c.Pods[0].Node, evidence.Recovered)
		for i := range scrape.Series {
			scrape.Series[i].Count = count(len(c.Pods))
		}
	}
}

func TestFaults(t *testing.T) {
	unready := lapse(func(state *evidence.PodState) { state.Ready = false })
	fixture.TryFaults(t, "restart-v1.37.2", restart.Rubric, []fixture.Fault{
		{Check: "restart.all-recovered", Name: "the API goes on showing dead containers", Case: rebooted, Verdict: fail, Says: "was not running and Ready",
			Edit: hideAfter(func(pod *evidence.Pod) evidence.Time { return pod.Faults()[0].Down })},
		{Check: "restart.all-recovered", Name: "the kubelet does no work", Case: readiness, Verdict: fail, Says: "started no new pod",
			Edit: func(c *evidence.Case) { c.Pods[0].Episodes()[0].Control().Started = evidence.Milestone{} }},
		{Check: "restart.no-readmission-failure", Name: "a pod is rejected", Case: readiness, Verdict: fail, Says: "Failed OutOfcpu",
			Edit: lapse(func(state *evidence.PodState) { state.Phase, state.Reason = "Failed", "OutOfcpu" })},
		{Check: "restart.containers-kept", Name: "the API shows a new container", Case: readiness, Verdict: fail, Says: "was replaced",
			Edit: lapse(func(state *evidence.PodState) { state.Containers[0].ID = "another" })},
		{Check: "restart.containers-kept", Name: "only the witness shows it", Case: readiness, Verdict: fail, Says: "logged its start",
			Edit: logs(evidence.WitnessLine{Event: evidence.ProcessStart})},
		{Check: "restart.stays-ready", Name: "a flap in a release that has the fix", Case: readiness, Edit: unready, Verdict: fail, Says: "was unready for 0.10 s"},
		{Check: "restart.stays-ready", Name: "the watch is down", Case: readiness, Edit: fixture.Blind, Verdict: unclear, Says: "the watch was down"},
		{Check: "restart.startup-probe-once", Name: "it runs again", Case: withSidecar, Verdict: fail, Says: "another startup probe",
			Edit: logs(evidence.WitnessLine{Event: evidence.ProbeArrived, Probe: workloads.Startup, OK: true})},
		{Check: "restart.no-new-samples", Name: "old pods are counted", Case: readiness, Verdict: fail, Says: "expected at most 1",
			Edit: countSamples(func(old int) int64 { return int64(old) + 1 })},
		{Check: "restart.no-new-samples", Name: "no pod is counted", Case: readiness, Verdict: fail, Says: "has no sample",
			Edit: countSamples(func(int) int64 { return 0 })},
		{Check: "restart.crash-restarted", Name: "the container stays down", Case: withSidecar, Verdict: fail, Says: "expected it to be restarted",
			Edit: hideAfter(func(pod *evidence.Pod) evidence.Time { return pod.Crash.Sent })},
		{Check: "restart.recovery", Name: "it takes over a minute", Case: rebooted, Verdict: fail, Says: "expected at most",
			Edit: func(c *evidence.Case) {
				fault := &c.Pods[0].Batch.Faults[0]
				fault.Up = fault.Up.Add(-90)
			}},
	})
}

func TestALapseThatTheDefectDoesNotPredictFailsOnAnAffectedRelease(t *testing.T) {
	fixture.TryFaults(t, "restart-v1.34.3", restart.Rubric, []fixture.Fault{
		{Check: "restart.stays-ready", Name: "never Ready again", Case: withSidecar, Verdict: fail, Says: "stayed so", Edit: fixture.EachPod(func(pod *evidence.Pod) {
			for i, state := range pod.History {
				pod.History[i].Ready = state.Ready && state.At < pod.Faults()[0].Up
			}
		})},
	})
}
