package priority_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/checks/priority"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/results"
)

const (
	recording = "priority-v1.37.2"
	highest   = "kubeletRestart=reboot,priority=1000000"
)

func TestOnlyTheOrderOfCreationBuysAGain(t *testing.T) {
	result := fixture.Judge(fixture.Load(t, recording), priority.Rubric)
	assert.Empty(t, fixture.Verdicts(result, "priority.order"), "it is opt-in")
	assert.Equal(t, results.Pass, fixture.Check(t, result, "priority.preemption", "preemption").Verdict)

	gains := map[string]string{}
	for _, note := range result.Notes {
		if gain, _, found := strings.Cut(note.Text, " for the highest priority"); found {
			gains[note.Label()] = gain
		}
	}
	assert.Equal(t, map[string]string{highest: "No gain is shown", "highest-first:" + highest: "A gain is shown"}, gains)
}

func TestOrder(t *testing.T) {
	run := fixture.Load(t, recording)
	run.Header.PriorityOrder = true
	verdicts := func() map[string]results.Verdict {
		return fixture.Verdicts(fixture.Judge(run, priority.Rubric), "priority.order")
	}
	assert.Equal(t, map[string]results.Verdict{highest: results.Fail}, verdicts(), "the control is not judged")

	for _, pod := range fixture.Case(t, run, highest).Pods[0].Batch.Pods {
		pod.Witness = slices.DeleteFunc(pod.Witness, func(line evidence.WitnessLine) bool { return line.At > pod.Faults()[0].Down })
		require.NotEmpty(t, pod.Witness)
		for _, fault := range pod.Faults() {
			byPriority := pod.Witness[0]
			byPriority.At = fault.Up.Add(1 + 1/float64(pod.Spec().Priority))
			pod.Witness = append(pod.Witness, byPriority)
		}
	}
	assert.Equal(t, map[string]results.Verdict{highest: results.Pass}, verdicts())
}

func TestPreemptionFaults(t *testing.T) {
	victim := func(edit func(*evidence.PodState)) func(*evidence.Case) {
		return func(c *evidence.Case) { edit(&c.Pods[0].Batch.Pods[0].State) }
	}
	fixture.TryFaults(t, recording, priority.Rubric, []fixture.Fault{
		{Check: "priority.preemption", Name: "the victim is rejected", Case: "preemption", Verdict: results.Fail, Says: "OutOfcpu",
			Edit: victim(func(state *evidence.PodState) { state.Reason = "OutOfcpu" })},
		{Check: "priority.preemption", Name: "the node is overcommitted", Case: "preemption", Verdict: results.Fail, Says: "still runs",
			Edit: victim(func(state *evidence.PodState) { state.Phase = "Running" })},
		{Check: "priority.preemption", Name: "the critical pod waits", Case: "preemption", Verdict: results.Fail, Says: "take the victim's place",
			Edit: fixture.EachPod(func(pod *evidence.Pod) { pod.Started = evidence.Milestone{} })},
	})
}
