package probes

import (
	"math"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/workloads"
)

func period(s series) checks.Finding {
	var gaps []checks.Finding
	for i, probe := range s.probes {
		tick := probe.At.Add(s.period())
		if i == len(s.probes)-1 {
			if overdue := s.until.Since(tick) - s.transit(); overdue > checks.MaxTolerance {
				stopped := checks.Fail("%s probes stopped for %s, expected one every %g s", s.kind, checks.Seconds(s.until.Since(probe.At)), s.period())
				gaps = append(gaps, allowing(s.tolerance(tick), overdue, s.cutShort(), stopped))
			}
			break
		}
		next := s.probes[i+1].At
		if next.Since(tick) < -s.transit() && s.outOfTurn(probe.At) {
			continue
		}
		gap := checks.Seconds(next.Since(probe.At))
		gaps = append(gaps, allowing(s.tolerance(probe.At, tick, next), math.Abs(next.Since(tick))-s.transit(),
			checks.Pass("%s probes came %s apart, as the period is %g s", s.kind, gap, s.period()),
			checks.Fail("%s probes came %s apart, expected %g s ±%.2f", s.kind, gap, s.period(), s.transit())))
	}
	if len(gaps) == 0 {
		return s.cutShort()
	}
	return checks.Combine("gaps", gaps)
}

// outOfTurn reports whether a probe may be one of those that each sync sends to
// a container that is not yet ready.
func (s series) outOfTurn(at evidence.Time) bool {
	return s.kind == workloads.Readiness && (!s.pod.Ready.Reached() || at < s.pod.Ready.At.Add(s.transit()))
}
