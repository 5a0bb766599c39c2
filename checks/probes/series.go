package probes

import (
	"cmp"
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/workloads"
)

// rounding is what the kubelet may cut from a container's start time.
const rounding = 1.0

// series is the probes of one kind in one run of a pod's main container, for as
// long as one kubelet process looked after it.
type series struct {
	pod  *evidence.Pod
	kind workloads.Probe
	// start is when the process started, and until the end of the time in
	// which every probe is known.
	start, until evidence.Time
	probes       []evidence.WitnessLine
	// passedStartup is when a startup probe first succeeded.
	passedStartup evidence.Time
}

// seriesOf returns the series of the container's first run, if the witness told of it.
func seriesOf(pod *evidence.Pod, kind workloads.Probe) (series, bool) {
	starts := pod.Witnessed(evidence.MainContainer, evidence.ProcessStart)
	if len(starts) == 0 {
		return series{}, false
	}
	return seriesFrom(pod, kind, starts[0]), true
}

func seriesFrom(pod *evidence.Pod, kind workloads.Probe, start evidence.Time) series {
	end := pod.Batch.Until()
	var lastLine evidence.Time
	for _, line := range pod.Witness {
		if line.Container != evidence.MainContainer {
			continue
		}
		lastLine = line.At
		if line.At > start && line.Event != evidence.ProbeArrived {
			end = min(end, line.At)
		}
	}
	for _, fault := range pod.Faults() {
		if fault.Up > start {
			end = min(end, fault.Down)
		}
	}
	s := series{pod: pod, kind: kind, start: start, probes: pod.Probes(kind, start, end)}
	// The log is read after the counters are, so it is complete up to then.
	s.until = min(end, lastLine)
	if scrape := s.scrape(); scrape != nil && !s.logLost() {
		s.until = min(end, max(lastLine, scrape.Sent))
	}
	startups := pod.Probes(workloads.Startup, start, end)
	if i := slices.IndexFunc(startups, func(probe evidence.WitnessLine) bool { return probe.OK }); i >= 0 {
		s.passedStartup = startups[i].At
	}
	return s
}

func (s series) scrape() *evidence.Scrape {
	return s.pod.Batch.Scrape(evidence.ProbeMetrics, s.pod.Node, evidence.Probed)
}

func (s series) logLost() bool { return slices.Contains(s.pod.LostLogs, evidence.MainContainer) }

// first is 0 if no probe came.
func (s series) first() evidence.Time {
	if len(s.probes) == 0 {
		return 0
	}
	return s.probes[0].At
}

func (s series) period() float64 { return s.pod.Spec().ProbePeriod.Seconds() }

func (s series) delay() float64 { return s.pod.Spec().ProbeInitialDelay.Seconds() }

// transit is how long a probe may take from the kubelet's decision to the
// witness. For an exec probe the runtime must start a process.
func (s series) transit() float64 {
	if s.pod.Spec().ProbeHandler == workloads.Exec {
		return 0.5
	}
	return 0.25
}

func (s series) earliest() evidence.Time { return s.start.Add(max(0, s.delay()-rounding)) }

// due is when the probe's delay is over. As documented, that of a readiness or
// liveness probe begins when the startup probe succeeds.
func (s series) due() evidence.Time {
	if gated(s.pod.Spec(), s.kind) {
		return cmp.Or(s.passedStartup, s.until).Add(s.delay())
	}
	return s.start.Add(s.delay())
}

// latest allows a period from when the probe is due or, if that is later, from
// when the kubelet reported the container running: until then it skips its ticks.
func (s series) latest() evidence.Time {
	return max(s.due(), s.pod.Started.At).Add(s.period() + s.transit())
}

// tolerance is that of times taken around some instants.
func (s series) tolerance(instants ...evidence.Time) checks.Tolerance {
	return checks.ToleranceAt(s.pod.Batch.Suite.Run, s.pod.Node, instants...)
}

// since writes an instant as the time from the container's start.
func (s series) since(at evidence.Time) string { return checks.Seconds(at.Since(s.start)) }

// allowing chooses between a pass and a failure by how many seconds a limit was
// missed. Noise cannot put a probe inside its limits, so it only makes a miss unclear.
func allowing(tolerance checks.Tolerance, missedBy float64, pass, fail checks.Finding) checks.Finding {
	switch {
	case missedBy <= 0:
		return pass
	case tolerance.PastCap():
		return tolerance.TooNoisy()
	case missedBy <= tolerance.Seconds():
		return pass
	case missedBy <= tolerance.Reach():
		return checks.Doubted(fail)
	default:
		return fail
	}
}
