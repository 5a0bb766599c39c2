package sli

import (
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
	"github.com/startline/startline/workloads"
)

// quickestSandbox is far less than it takes to start a shim and a pause process,
// and far more than a timer that measures nothing reads.
const quickestSandbox = 0.001

// prediction gives the samples that a histogram should have of a pod.
type prediction func(started) []checks.Interval

// judgeHistogram compares all that a histogram gained with what is right, and
// with what a defect, if there is one, predicts. No log line names its pods.
func (w *window) judgeHistogram(metric string, right prediction, defect string, wrong prediction) []checks.Finding {
	a := &account{window: w, unjudged: w.unreadable()}
	if a.unjudged == nil {
		a.hold(w.pods...)
	}
	if a.unjudged != nil {
		return []checks.Finding{*a.unjudged}
	}
	samples := func(predict prediction) (all []checks.Interval) {
		for _, pod := range a.pods {
			all = append(all, predict(pod)...)
		}
		return all
	}
	histogram, expected := w.gained(metric), samples(right)
	mismatch := checks.Mismatch(histogram, expected)
	if mismatch == "" {
		found := checks.Pass("%s has %d samples and %.2f s in all, expected %s", metric, histogram.Count, histogram.Sum, stat.Sum(expected))
		if wrong != nil {
			found = found.Exposing(defect)
		}
		return []checks.Finding{found}
	}
	found := checks.Fail("%s has %s", metric, mismatch).See("the scrapes of " + w.node)
	if wrong != nil && checks.Mismatch(histogram, samples(wrong)) == "" {
		return []checks.Finding{found.ExplainedBy(defect)}
	}
	return []checks.Finding{w.crowded(found, histogram.Count > int64(len(expected)))}
}

// A pod reaches its kubelet after it was sent, and by the time that the watch
// shows its first status. So these bounds follow from the order of events alone,
// and need no tolerance however busy the machine is.

// afterArrival bounds the time from a pod's arrival until something that
// happened between two instants.
func (s started) afterArrival(earliest, latest evidence.Time) checks.Interval {
	arrived := checks.Interval{Hi: s.Acknowledged.At.Since(s.Sent)}
	if len(s.Ungated) > 0 {
		arrived.Lo = s.Spec().SchedulingGate.Seconds() - s.Sent.Since(s.Due) - checks.BaseTolerance
	}
	return checks.Interval{Lo: earliest.Since(s.Sent), Hi: latest.Since(s.Sent)}.Minus(arrived).Widen(s.Clock().Error)
}

func podStart(w *window) []checks.Finding {
	if slices.ContainsFunc(w.pods, func(pod *evidence.Pod) bool { return pod.Spec().Exits() }) {
		return nil // Such a pod may go from Pending straight to Succeeded.
	}
	running := func(p started) []checks.Interval {
		// A pod is Running once each main container has been started.
		return []checks.Interval{p.afterArrival(p.Due.Add(p.LastStart), p.Started.At)}
	}
	return w.judgeHistogram(evidence.PodStart, running, countedTwice, func(p started) []checks.Interval {
		// The other sample is taken at the pod's first sync.
		return append(running(p), p.afterArrival(p.Sent, p.Acknowledged.At))
	})
}

func sandbox(w *window) []checks.Finding {
	return w.judgeHistogram(evidence.RunSandbox, func(p started) []checks.Interval {
		// The sandbox is there before the first pull or process.
		by := p.Started.At
		if len(p.Witness) > 0 {
			by = p.Witness[0].At
		}
		if len(p.Pulls) > 0 && p.Spec().ImageCache == workloads.Cold {
			by = min(by, p.Due.Add(p.Pulls[0].From))
		}
		return []checks.Interval{{Lo: quickestSandbox, Hi: p.afterArrival(by, by).Hi}}
	}, sandboxZero, func(started) []checks.Interval { return []checks.Interval{{Hi: quickestSandbox}} })
}

func imagePull(w *window) []checks.Finding {
	switch {
	case !slices.ContainsFunc(w.pods, func(pod *evidence.Pod) bool { return pod.Spec().Pulls() }):
		return nil
	case w.batch.Suite.Run.Cluster.ImageRepository != "":
		return []checks.Finding{foreignRegistry}
	}
	return w.judgeHistogram(evidence.ImagePull, func(p started) (samples []checks.Interval) {
		for _, pull := range p.Pulls {
			if pull.Fetched {
				samples = append(samples, pull.Seconds.Widen(p.tolerance.Seconds()))
			}
		}
		return samples
	}, "", nil)
}
