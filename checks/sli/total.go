package sli

import (
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
)

func judgeCount(a *account) checks.Finding {
	if pods := int64(len(a.pods)); a.total.Count != pods || a.sli.Count > pods {
		return checks.Fail("kubelet took %d total and %d SLI samples of %d pods, expected one of each pod", a.total.Count, a.sli.Count, pods)
	}
	return checks.Pass("kubelet took one sample of each pod")
}

func judgeShortLived(a *account) checks.Finding {
	var ended int64
	for _, pod := range a.pods {
		if pod.State.Container(evidence.MainContainer).Exited {
			ended++
		}
	}
	found := judgeCount(a)
	switch missing := int64(len(a.pods)) - a.total.Count; {
	case missing > 0 && !countsAny(a.batch):
		return checks.Inconclusive("the SLI has no sample of the control either, so it may count nothing at all")
	case missing > 0 && missing <= ended && a.sli.Count <= a.total.Count:
		found.Message += ": it waits to see every container running"
		return found.ExplainedBy(missesShortLived)
	case missing == 0 && slices.ContainsFunc(a.pods, func(pod started) bool { return !pod.Ready.Reached() }):
		// With no probe, a pod is Ready just when all its containers are running.
		return found.Exposing(missesShortLived)
	}
	return found
}

// moments lists the totals that the kubelet may have sampled: first the right
// one, and then those of a sample that waited for the node's next pod event.
func (s started) moments() []checks.Interval {
	tolerance := s.margin(s.tolerance)
	moments := []checks.Interval{stat.Exactly(s.total).Widen(tolerance)}
	events := s.Batch.PodEvents[s.Node]
	next, _ := slices.BinarySearch(events, s.Started.At+1)
	for _, event := range events[next:] {
		late := event.Since(s.Started.At)
		then := s.margin(checks.ToleranceAt(s.Batch.Suite.Run, s.Node, event))
		moments = append(moments, stat.Exactly(s.total+late).Widen(max(tolerance, then)))
		// An event within the tolerance may itself have come before the reply.
		if late > tolerance {
			break
		}
	}
	return moments
}

// maxGuesses bounds the search for which of an account's samples were late.
const maxGuesses = 1 << 12

// totals finds when each sample was taken, such that the total histogram
// follows. If there is no such way, it returns the right moments and how the
// histogram differs from them.
func (a *account) totals() (totals []checks.Interval, late bool, mismatch string) {
	options, guesses := make([][]checks.Interval, len(a.pods)), 1
	for i, pod := range a.pods {
		options[i] = pod.moments()
		totals = append(totals, options[i][0])
		guesses = min(guesses*len(options[i]), maxGuesses+1)
	}
	if mismatch = checks.Mismatch(a.total, totals); mismatch == "" {
		return totals, false, ""
	}
	guessed := slices.Clone(totals)
	for guess := range min(guesses, maxGuesses) {
		for i, moments := range options {
			if guesses > maxGuesses {
				guessed[i].Hi = moments[len(moments)-1].Hi
			} else {
				guessed[i], guess = moments[guess%len(moments)], guess/len(moments)
			}
		}
		if checks.Mismatch(a.total, guessed) == "" {
			return guessed, true, ""
		}
		if guesses > maxGuesses {
			break
		}
	}
	return totals, false, mismatch
}

func judgeTotal(a *account) checks.Finding {
	return a.timed(func(a *account) checks.Finding {
		totals, _, mismatch := a.totals()
		if mismatch != "" {
			return checks.Fail("kubelet reported %s", mismatch)
		}
		return checks.Pass("kubelet reported %.2f s, expected %s", a.total.Sum, stat.Sum(totals))
	})
}

// eachSample judges the time of every sample of a window, whatever its case.
func eachSample(judge func(*account) checks.Finding) func(*window) []checks.Finding {
	return func(w *window) (parts []checks.Finding) {
		for _, a := range w.accounts(func(pod *evidence.Pod) bool { return !pod.Spec().Exits() }) {
			parts = append(parts, a.finding(func(a *account) checks.Finding { return a.timed(judge) }))
		}
		return parts
	}
}

// judgeAccuracy counts from the create request, where the other checks take the
// kubelet's rounded start as given.
func judgeAccuracy(a *account) checks.Finding {
	rounded, _, mismatch := a.totals()
	truth := make([]checks.Interval, len(rounded))
	for i, pod := range a.pods {
		// The API server stamped the pod between our request and our watch's first sight of it.
		created := checks.Interval{Lo: pod.Sent.Since(pod.Created), Hi: pod.Seen.At.Since(pod.Created)}
		truth[i] = rounded[i].Minus(created.Plus(stat.Exactly(pod.Clock().Offset)))
	}
	how := checks.Mismatch(a.total, truth)
	switch {
	case how == "":
		return checks.Pass("kubelet reported %.2f s, expected %s", a.total.Sum, stat.Sum(truth))
	case mismatch == "":
		return checks.Fail("kubelet reported %s: it counted from the creationTimestamp, which is cut to whole seconds", how).ExplainedBy(startRounded)
	}
	return checks.Fail("kubelet reported %s", how)
}

func judgeTimely(a *account) checks.Finding {
	onTime := make([]checks.Interval, len(a.pods))
	for i, pod := range a.pods {
		onTime[i] = pod.moments()[0]
	}
	expected := stat.Sum(onTime)
	off := checks.Seconds(a.total.Sum - expected.Mid())
	switch _, late, mismatch := a.totals(); {
	case mismatch != "":
		return checks.Fail("kubelet reported %s, and no later pod event accounts for that", mismatch)
	case late:
		return checks.Fail("kubelet reported %.2f s, expected %s: it took the sample %s late, at the node's next pod event",
			a.total.Sum, expected, off).ExplainedBy(sampleLate)
	default:
		return checks.Pass("kubelet took the sample %s from our watch, expected within %s", off, checks.Seconds(expected.Radius()))
	}
}
