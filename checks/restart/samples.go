package restart

import (
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
)

// noNewSamples judges each restart of each node that had a pod of the case.
func noNewSamples(c *evidence.Case) checks.Finding {
	var parts []checks.Finding
	judged := map[evidence.Fault]bool{}
	for _, pod := range c.Pods {
		for _, e := range pod.Episodes() {
			if !judged[e.Fault] {
				judged[e.Fault] = true
				parts = append(parts, samplesAfter(e).See("the scrapes of node "+e.Node))
			}
		}
	}
	return checks.Combine("restarts", parts)
}

// samplesAfter holds the new kubelet's histograms, which began empty, to the
// control pod and the pods that had yet to start.
func samplesAfter(e evidence.Episode) checks.Finding {
	batch := e.Pod.Batch
	i := slices.IndexFunc(batch.Scrapes, func(scrape *evidence.Scrape) bool {
		return scrape.Target == evidence.KubeletMetrics && scrape.Node == e.Node && scrape.Sent > e.Up
	})
	if i < 0 || batch.Scrapes[i].Stage != evidence.Recovered {
		return checks.Inconclusive("the kubelet of %s was not scraped after its restart: run it again", e.Node)
	}
	scrape, control := batch.Scrapes[i], e.Control()
	if scrape.Error != "" {
		return checks.Inconclusive("a scrape of %s failed: %s", e.Node, scrape.Error)
	}
	if control == nil || !control.Started.Reached() || control.Started.At > scrape.Sent {
		return checks.Inconclusive("no new pod started on %s, so empty histograms would prove nothing", e.Node)
	}
	var old, fresh int64
	for _, pod := range batch.Pods {
		switch {
		case pod.Node != e.Node || pod.Sent > scrape.At:
		case pod.Started.Reached() && pod.Started.At < e.Down:
			old++
		default:
			fresh++
		}
	}
	for _, metric := range []string{evidence.PodStartTotal, evidence.PodStartSLI} {
		switch count := scrape.Gained(&evidence.Scrape{}, metric, nil).Count; {
		case count == 0:
			return checks.Fail("%s has no sample after the restart, expected that of the new pod %s", metric, control.Name)
		case count > fresh && batch.Foreign[e.Node] > 0 && !sampledTwice(e):
			return checks.Inconclusive("%s has %d samples for %d new pods, but other people's pods changed on %s too", metric, count, fresh, e.Node)
		case count > fresh:
			return checks.Fail("%s has %d samples after the restart, expected at most %d: the other %d pods had started before it", metric, count, fresh, old)
		}
	}
	if sampledTwice(e) {
		return checks.Fail("the kubelet of %s logged a second startup sample of a pod, expected one", e.Node)
	}
	return checks.Pass("the restarted kubelet counted the new pod, and none of the %d that had started", old)
}

// sampledTwice reports whether the kubelet's log has two samples of one pod.
func sampledTwice(e evidence.Episode) bool {
	var names []string
	for _, sample := range e.Pod.Batch.Samples {
		if sample.Node == e.Node && sample.Pod != "" {
			names = append(names, sample.Pod)
		}
	}
	slices.Sort(names)
	return len(slices.Compact(slices.Clone(names))) < len(names)
}
