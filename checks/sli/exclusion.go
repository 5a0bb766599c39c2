package sli

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
	"github.com/startline/startline/workloads"
)

// The defects that these checks predict, by their IDs in the known list.
const (
	includesInit          = "sli-includes-init"
	includesSeveralInits  = "sli-includes-several-inits"
	includesStateful      = "sli-includes-stateful"
	includesUnschedulable = "sli-includes-unschedulable"
	negativeAfterFailure  = "sli-negative-after-failed-pull"
	subtractsTwice        = "sli-subtracts-twice-after-failed-pull"
	sampleLate            = "sli-sample-late"
	startRounded          = "sli-start-rounded"
	missesShortLived      = "sli-misses-short-lived"
	countedTwice          = "pod-start-counted-twice"
	sandboxZero           = "sandbox-duration-zero"
)

// entry is how a kubelet enters a pod in its SLI histogram.
type entry struct {
	// stateful and held are its reasons to leave the pod out.
	stateful, held bool
	subtracted     checks.Interval
}

// defect is how a faulty kubelet's entry differs from the right one.
type defect struct {
	id      string
	touches func(started) bool
	distort func(started, *entry)
	says    func(started) string
}

var defects = []defect{
	// Those releases time a pod's pulls from the first to the last, which covers an init run between two.
	{includesInit, func(p started) bool { return p.Spec().InitContainers > 0 && len(p.Pulls) < 2 }, keepInit, initKept},
	{includesSeveralInits, func(p started) bool { return p.Spec().InitContainers > 1 }, keepInit, initKept},
	{
		includesStateful, func(p started) bool { return p.Spec().Stateful() },
		func(_ started, e *entry) { e.stateful = false },
		func(started) string { return "a stateful pod was counted" },
	},
	{
		includesUnschedulable, func(p started) bool { return p.Spec().Held() },
		func(_ started, e *entry) { e.held = false },
		func(p started) string {
			return fmt.Sprintf("a pod that waited %s to be scheduled was counted, wait included", checks.Seconds(p.Bound.At.Since(p.Due)))
		},
	},
	{
		negativeAfterFailure, func(p started) bool {
			return len(p.Pulls) > 0 && !slices.ContainsFunc(p.Pulls, fetched) && p.Pulls[0].Failed
		},
		// The pull has no end, so its length saturates and the difference overflows.
		func(_ started, e *entry) { e.subtracted = stat.Exactly(time.Duration(math.MaxInt64).Seconds()) },
		func(started) string { return "the pull that failed was never ended" },
	},
	{
		subtractsTwice, func(p started) bool { return len(p.Pulls) > 1 && p.Pulls[0].Failed },
		func(p started, e *entry) {
			// What the entry subtracts beyond the pulls is init time, which lies between them.
			again := max(0, e.subtracted.Lo-p.Pull.Lo)
			e.subtracted = checks.Interval{Lo: p.Pulls[len(p.Pulls)-1].To - p.Pulls[0].From + again, Hi: p.Excluded.Hi + again}
		},
		func(p started) string { return checks.Seconds(p.Init.Lo) + " of init time was subtracted twice" },
	},
}

func fetched(pull checks.Pull) bool { return pull.Fetched }

func keepInit(p started, e *entry) { e.subtracted = p.Pull }

func initKept(p started) string {
	return checks.Seconds(p.Init.Lo) + " of init time was not subtracted"
}

// predict returns the SLI samples of a kubelet with some defects, or none.
func (a *account) predict(totals []checks.Interval, faults []defect) []checks.Interval {
	var samples []checks.Interval
	for i, pod := range a.pods {
		e := entry{stateful: pod.Spec().Stateful(), held: pod.Spec().Held(), subtracted: pod.Excluded}
		if pod.Spec().Sidecars > 0 {
			e.subtracted = checks.Interval{Hi: pod.total}
		}
		for _, fault := range faults {
			if fault.touches(pod) {
				fault.distort(pod, &e)
			}
		}
		if e.stateful || e.held {
			continue
		}
		sample := totals[i].Minus(e.subtracted)
		if len(faults) == 0 && e.subtracted.Hi > 0 {
			// However wide our bounds, no pod spends more than all its time on pulls.
			sample.Lo = max(sample.Lo, 0)
		}
		samples = append(samples, sample)
	}
	return samples
}

// suspects returns the defects that would touch any of the account's pods.
func (a *account) suspects() []defect {
	return slices.DeleteFunc(slices.Clone(defects), func(d defect) bool { return !slices.ContainsFunc(a.pods, d.touches) })
}

var foreignRegistry = checks.Skip("pulls can be timed only from startline's own registry, which this cluster's nodes cannot reach")

func judgePulls(c *evidence.Case) checks.Finding {
	if c.Suite.Run.Cluster.ImageRepository != "" {
		return foreignRegistry
	}
	return judgeCase(c, judgeSLI)
}

func judgeSLI(a *account) checks.Finding {
	return a.timed(func(a *account) checks.Finding {
		totals, _, _ := a.totals()
		expected := a.predict(totals, nil)
		if mismatch := checks.Mismatch(a.sli, expected); mismatch != "" {
			return a.explain(totals, mismatch)
		}
		if doubt := a.doubt(len(expected)); doubt != nil {
			return *doubt
		}
		found := checks.Pass("kubelet reported %.2f s, expected %s", a.sli.Sum, stat.Sum(expected))
		if len(expected) == 0 {
			found = checks.Pass("kubelet left the pod out of its SLI, and counted the control")
		}
		for _, suspect := range a.suspects() {
			// A defect counts as gone only where its prediction is ruled out.
			if checks.Mismatch(a.sli, a.predict(totals, []defect{suspect})) != "" {
				found = found.Exposing(suspect.id)
			}
		}
		return found
	})
}

// doubt says why an SLI that looks right proves nothing, if so.
func (a *account) doubt(counted int) *checks.Finding {
	if counted == 0 && !countsAny(a.batch) {
		return new(checks.Inconclusive("the SLI has no sample of the control either, so it may count nothing at all"))
	}
	for _, pod := range a.pods {
		spec := pod.Spec()
		underTest := counts(spec) && (spec.InitContainers > 0 || spec.Pulls() && spec.ImageCache == workloads.Cold)
		if least := 2 * pod.tolerance.Seconds(); underTest && pod.Excluded.Lo < least {
			return new(checks.Inconclusive("only %s was to be left out, less than twice the tolerance: lengthen initRuntime or lower pullBandwidth",
				checks.Seconds(pod.Excluded.Lo)))
		}
	}
	return nil
}

func countsAny(batch *evidence.Batch) bool {
	return slices.ContainsFunc(windowsOf(batch), func(w *window) bool {
		return w.unreadable() == nil && w.gained(evidence.PodStartSLI).Count > 0
	})
}

// explain fails an SLI, with each set of defects that predicts it.
func (a *account) explain(totals []checks.Interval, mismatch string) checks.Finding {
	found := checks.Fail("kubelet reported %s", mismatch)
	if a.single() && a.sli.Count == 1 && !counts(a.pods[0].Spec()) {
		found = checks.Fail("kubelet reported %.2f s, expected no sample", a.sli.Sum)
	}
	suspects := a.suspects()
	for chosen := 1; chosen < 1<<len(suspects); chosen++ {
		var faults []defect
		var ids, reasons []string
		for i, suspect := range suspects {
			if chosen&(1<<i) != 0 {
				faults, ids = append(faults, suspect), append(ids, suspect.id)
				reasons = append(reasons, suspect.says(a.pods[slices.IndexFunc(a.pods, suspect.touches)]))
			}
		}
		if checks.Mismatch(a.sli, a.predict(totals, faults)) != "" {
			continue
		}
		if len(found.Explanations) == 0 {
			found.Message += ": " + strings.Join(reasons, ", and ")
		}
		found = found.ExplainedBy(ids...)
	}
	return found
}
