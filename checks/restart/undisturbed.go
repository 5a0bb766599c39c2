package restart

import (
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// syncSlack is what the kubelet may add to a probe's tick before the API shows
// its result: the probe itself, a sync of the pod and a status write.
const syncSlack = 2.0

func containersKept(e evidence.Episode) *checks.Finding {
	var found *checks.Finding
	for _, container := range e.Pod.Containers {
		before := e.Before.Container(container.Name)
		if !before.Running && !before.Exited {
			continue
		}
		for _, state := range e.States {
			if now := state.Container(container.Name); now.ID != "" && (now.ID != before.ID || now.Restarts != before.Restarts) {
				return new(checks.Fail("container %s of %s was replaced %s, expected it to be kept", container.Name, e.Pod.Name, after(e, state.At)))
			}
		}
		for _, line := range e.Pod.Witness {
			disturbed := line.Event == evidence.ProcessStart || line.Event == evidence.ProcessExit && container.Kind != evidence.Init
			if line.Container == container.Name && disturbed && e.Down <= line.At && line.At < e.Until {
				return new(checks.Fail("container %s of %s logged its %s %s, expected it to be left alone", container.Name, e.Pod.Name, line.Event, after(e, line.At)))
			}
		}
		found = unless(e, checks.Pass("the containers were kept"))
	}
	if found != nil && found.Verdict == results.Pass && !logsKnown(e.Pod) {
		return lostLog(e)
	}
	return found
}

// logsKnown reports whether the witnesses' lines are complete. Those of a
// container that was made to crash are, if they reach its exit.
func logsKnown(pod *evidence.Pod) bool {
	last := evidence.ProcessStart
	if pod.Replaced().Reached() {
		last = evidence.ProcessExit
	}
	return len(pod.LostLogs) == 0 && len(pod.Witnessed(evidence.MainContainer, last)) > 0
}

func lostLog(e evidence.Episode) *checks.Finding {
	return new(checks.Inconclusive("a log of %s could not be read: run it again", e.Pod.Name))
}

func staysReady(e evidence.Episode) *checks.Finding {
	if !e.Before.Ready {
		return nil
	}
	// Each of these probes must succeed anew under a kubelet that has forgotten their results.
	var forgotten float64
	for _, kind := range []workloads.Probe{workloads.Startup, workloads.Readiness} {
		if has(e.Pod.Spec(), kind) {
			forgotten++
		}
	}
	i := slices.IndexFunc(e.States, func(state evidence.PodState) bool { return !state.Ready })
	if i < 0 {
		pass := checks.Pass("the pods stayed Ready")
		// A readiness probe can succeed again so soon that the API never shows the lapse.
		if has(e.Pod.Spec(), workloads.Startup) {
			pass = pass.Exposing(resetsReadiness)
		}
		return unless(e, pass)
	}
	lost, back := e.States[i].At, e.Recovered()
	if !back.Reached() {
		return new(checks.Fail("%s ceased to be Ready %s and stayed so, expected it to stay Ready", e.Pod.Name, after(e, lost)))
	}
	found := checks.Fail("%s was unready for %s, from %s, expected it to stay Ready", e.Pod.Name, checks.Seconds(back.At.Since(lost)), after(e, lost))
	replaced := slices.ContainsFunc(e.States, func(state evidence.PodState) bool {
		return state.Container(evidence.MainContainer).ID != e.Before.Container(evidence.MainContainer).ID
	})
	if forgotten == 0 || lost < e.Up || replaced {
		return &found
	}
	return explain(e, found, resetsReadiness, back, forgotten)
}

// young reports whether the next kubelet may take the pod's containers for new ones.
func young(e evidence.Episode) bool {
	return e.Up.Since(e.Pod.Started.At) < workloads.AgeAtRestart.Seconds()
}

// explain gives a failure to a defect that is over, by some event, within some
// periods of the probes' first tick. That may itself come a period after the
// kubelet took up its pods, and may be what makes it forget.
func explain(e evidence.Episode, failure checks.Finding, defect string, over evidence.Milestone, periods float64) *checks.Finding {
	took := tookOver(e)
	if !took.Reached() {
		return &failure
	}
	limit := took.At.Add((1+periods)*e.Pod.LongestPeriod() + syncSlack)
	switch tolerance := checks.ToleranceAt(e.Pod.Batch.Suite.Run, e.Node, limit, over.At); {
	case over.At <= limit && young(e):
		return new(failure.ExplainedBy(defect).ExplainedBy(resetsYoung))
	case over.At <= limit:
		return new(failure.ExplainedBy(defect))
	case over.Late:
		return new(checks.Inconclusive("%s, but the watch was down: run it again", failure.Message))
	default:
		return new(tolerance.Weigh(failure))
	}
}

func startupProbeOnce(e evidence.Episode) *checks.Finding {
	if !e.Before.Container(evidence.MainContainer).Probed {
		return nil
	}
	until := e.Until
	for _, start := range e.Pod.Witnessed(evidence.MainContainer, evidence.ProcessStart) {
		if start > e.Down {
			// A new container is owed a startup probe of its own.
			until = min(until, start)
		}
	}
	again := e.Pod.Probes(workloads.Startup, e.Down, until)
	switch {
	case len(again) > 0:
		found := checks.Fail("%s had %d more startup probes, the first %s, expected none", e.Pod.Name, len(again), after(e, again[0].At))
		if len(again) > 1 {
			return &found
		}
		found.Message = e.Pod.Name + " had another startup probe " + after(e, again[0].At) + ", expected none"
		return explain(e, found, repeatsStartupProbe, evidence.Milestone{At: again[0].At}, 1)
	case !logsKnown(e.Pod):
		return lostLog(e)
	default:
		return unless(e, checks.Pass("no startup probe ran again").Exposing(repeatsStartupProbe))
	}
}
