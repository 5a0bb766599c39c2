package probes

import (
	"fmt"
	"strings"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
)

// tally bounds a count: a probe that is under way at a scrape may be in it or not.
type tally struct{ least, most float64 }

func (t tally) String() string {
	if t.least == t.most {
		return fmt.Sprint(t.least)
	}
	return fmt.Sprintf("%g to %g", t.least, t.most)
}

func (t tally) holds(count float64) bool { return t.least <= count && count <= t.most }

func counter(s series) checks.Finding {
	scrape := s.scrape()
	switch {
	case scrape == nil:
		return checks.Inconclusive("the probe counters were not scraped: run it again")
	case scrape.Error != "":
		return checks.Inconclusive("the probe counters could not be scraped: %s", scrape.Error)
	case s.logLost():
		return checks.Inconclusive("the log of %s could not be read: run it again", s.pod.Name)
	}
	successes, failures := s.received(scrape)
	successful, failed := s.counted(scrape, "successful"), s.counted(scrape, "failed")+s.counted(scrape, "unknown")
	if successes.holds(successful) && failures.holds(failed) {
		return checks.Pass("the kubelet counted %g successful and %g failed %s probes, as the container saw", successful, failed, s.kind)
	}
	found := checks.Fail("%s has %g successful and %g failed %s probes, expected %s and %s",
		evidence.ProbeTotal, successful, failed, s.kind, successes, failures)
	// Noise can move one probe across the scrape, or make probes time out, and no more.
	if len(scrape.Series) == 0 || successful > successes.most+1 || successful+failed < successes.least+failures.least-1 {
		return found
	}
	tolerance := s.tolerance(scrape.Sent)
	if successful <= successes.most && failed > failures.most {
		// On a starved node a probe times out, whether or not it arrives.
		tolerance.Queue = s.pod.Batch.Suite.Run.Queues.Worst(s.start, scrape.At)
	}
	return tolerance.Weigh(found)
}

// received counts the probes that the scraped kubelet process sent.
func (s series) received(scrape *evidence.Scrape) (successes, failures tally) {
	var since evidence.Time
	for _, fault := range s.pod.Faults() {
		if fault.Up < scrape.Sent {
			since = fault.Up
		}
	}
	clockError := s.pod.Clock().Error
	for _, probe := range s.pod.Probes(s.kind, since, scrape.At.Add(clockError)) {
		count := &failures
		if probe.OK {
			count = &successes
		}
		count.most++
		if scrape.Sent.Since(probe.At) >= s.transit()+clockError {
			count.least++
		}
	}
	if s.delay() <= rounding {
		// With no delay, a probe can be refused before the process has opened its port.
		failures.most++
	}
	return successes, failures
}

func (s series) counted(scrape *evidence.Scrape, result string) (count float64) {
	for _, series := range scrape.Find(evidence.ProbeTotal, map[string]string{"pod": s.pod.Name, "result": result}) {
		if strings.EqualFold(series.Labels["probe_type"], string(s.kind)) {
			count += series.Value
		}
	}
	return count
}
