package probes

import (
	"math"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

func notEarly(s series) checks.Finding {
	return s.notBefore(s.earliest(), s.start)
}

func withinPeriod(s series) checks.Finding {
	if s.pod.Started.Late && s.first().Since(s.due()) > s.period()+s.transit() {
		return checks.Inconclusive("the watch was down when %s started, so its probe's window is not known: run it again", s.pod.Name)
	}
	return s.notAfter(s.latest())
}

func prompt(s series) checks.Finding {
	c := s.pod.Spec()
	limit := s.due().Add(c.ProbeTimeout.Seconds() * float64(c.ProbeFailureThreshold))
	found := s.notAfter(limit)
	if tolerance := s.tolerance(s.first()); s.first().Since(limit) > tolerance.Seconds() && !tolerance.PastCap() && s.waitedForTick() {
		// No wait for the CPU is needed to account for this, however near the limit it came.
		found = s.tooLate(limit)
		found.Message += ": it waited for a tick of the period"
		return found.ExplainedBy(waitsForTick)
	}
	switch {
	case found.Verdict == results.Pass && s.firstTick().Lo > limit.Since(s.start)+checks.MaxTolerance:
		return found.Exposing(waitsForTick)
	case found.Verdict != results.Fail:
		return found
	case s.first() == 0 && s.until < s.latest():
		return s.cutShort()
	case withinPeriod(s).Verdict == results.Inconclusive:
		return withinPeriod(s)
	}
	return found
}

// phase bounds when the probe's worker first ticked, in seconds from the
// container's start: after the pod was bound and before any process started. It
// is not known on a young kubelet, which sleeps at random first, or for
// readiness, whose ticks start anew at each sync.
func (s series) phase() (checks.Interval, bool) {
	faults := s.pod.Faults()
	known := s.pod.Spec().KubeletAge == workloads.Settled && s.kind != workloads.Readiness &&
		s.pod.Bound.Timed() && (len(faults) == 0 || faults[0].Down > s.start)
	phase := checks.Interval{Lo: s.pod.Bound.At.Since(s.start), Hi: s.pod.Witness[0].At.Since(s.start) + s.transit()}
	return phase.Widen(s.tolerance(s.pod.Bound.At, s.first()).Seconds()), known
}

// firstTick bounds the first tick that could probe, if the phase is known.
func (s series) firstTick() checks.Interval {
	phase, known := s.phase()
	if !known {
		return checks.Interval{}
	}
	// The very first tick comes before the sandbox exists.
	periods := max(1, math.Ceil((s.earliest().Since(s.start)-phase.Hi)/s.period()))
	return checks.Interval{Lo: phase.Lo + periods*s.period(), Hi: phase.Hi + periods*s.period()}
}

// waitedForTick reports whether the first probe can have come at the first tick after its delay.
func (s series) waitedForTick() bool {
	phase, known := s.phase()
	onTick := !known || math.Mod(s.first().Since(s.start)-phase.Lo, s.period()) <= phase.Hi-phase.Lo
	return onTick && withinPeriod(s).Verdict == results.Pass
}

func afterStartup(s series) checks.Finding {
	switch {
	case s.first() == 0:
		return s.cutShort()
	case s.passedStartup == 0 || s.first() < s.passedStartup:
		return checks.Fail("a %s probe came %s after the container's start, expected none until the startup probe had succeeded", s.kind, s.since(s.first()))
	default:
		return checks.Pass("the first %s probe came %s after the startup probe succeeded", s.kind, checks.Seconds(s.first().Since(s.passedStartup)))
	}
}

func delayAfterStartup(s series) checks.Finding {
	if s.passedStartup == 0 {
		return checks.Inconclusive("the startup probe of %s was not seen to succeed: run it again", s.pod.Name)
	}
	found := s.notBefore(s.passedStartup.Add(s.delay()-rounding), s.passedStartup)
	// The startup probe has the same delay, so the defect leaves only the wait for a tick.
	nextTick := s.passedStartup.Add(s.period() + s.transit())
	switch {
	case found.Verdict == results.Pass:
		return found.Exposing(delayFromStart)
	case found.Verdict == results.Fail && s.notAfter(nextTick).Verdict == results.Inconclusive:
		return s.notAfter(nextTick)
	case found.Verdict == results.Fail && s.notAfter(nextTick).Verdict == results.Pass && s.first() >= s.passedStartup:
		found.Message += ": the delay was counted from the container's start, not from the startup probe's success at " + s.since(s.passedStartup)
		return found.ExplainedBy(delayFromStart)
	}
	return found
}

// notBefore judges the first probe by a limit that counts from an event that the witness timed.
func (s series) notBefore(limit, event evidence.Time) checks.Finding {
	switch {
	case s.first() != 0:
		return allowing(s.tolerance(event), limit.Since(s.first()),
			checks.Pass("the first %s probe came after %s, not before %s", s.kind, s.since(s.first()), s.since(limit)),
			checks.Fail("the first %s probe came after %s, expected at least %s", s.kind, s.since(s.first()), s.since(limit)))
	case s.until >= limit:
		return checks.Pass("no %s probe came before %s", s.kind, s.since(limit))
	default:
		return s.cutShort()
	}
}

func (s series) notAfter(limit evidence.Time) checks.Finding {
	if s.first() == 0 {
		return allowing(s.tolerance(limit), s.until.Since(limit), s.cutShort(),
			checks.Fail("no %s probe came in %s, expected one within %s", s.kind, s.since(s.until), s.since(limit)))
	}
	return allowing(s.tolerance(s.first()), s.first().Since(limit),
		checks.Pass("the first %s probe came after %s, within %s", s.kind, s.since(s.first()), s.since(limit)), s.tooLate(limit))
}

func (s series) tooLate(limit evidence.Time) checks.Finding {
	return checks.Fail("the first %s probe came after %s, expected at most %s", s.kind, s.since(s.first()), s.since(limit))
}

func (s series) cutShort() checks.Finding {
	return checks.Inconclusive("%s had too few %s probes in the %s for which its log is known and nothing restarted: run it again",
		s.pod.Name, s.kind, s.since(s.until))
}
