package sli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
	"github.com/startline/startline/results"
)

// window is what one kubelet's histograms gained during a batch, and the pods
// that ran there.
type window struct {
	batch         *evidence.Batch
	node          string
	before, after *evidence.Scrape
	pods          []*evidence.Pod
}

func windowsOf(batch *evidence.Batch) []*window {
	var windows []*window
	byNode := map[string]*window{}
	for _, pod := range batch.Pods {
		// A restart's control comes after both scrapes, and to another kubelet process.
		if pod.Node == "" || pod.Role == evidence.RestartControl {
			continue
		}
		w := byNode[pod.Node]
		if w == nil {
			w = &window{
				batch: batch, node: pod.Node,
				before: batch.Scrape(evidence.KubeletMetrics, pod.Node, evidence.Before),
				after:  batch.Scrape(evidence.KubeletMetrics, pod.Node, evidence.Started),
			}
			byNode[pod.Node], windows = w, append(windows, w)
		}
		w.pods = append(w.pods, pod)
	}
	return windows
}

func (w *window) gained(metric string) evidence.Histogram {
	return w.after.Gained(w.before, metric, nil)
}

// unreadable says why the window's scrapes cannot be compared, if they cannot.
func (w *window) unreadable() *checks.Finding {
	switch {
	case w.before == nil || w.after == nil:
		return new(checks.Inconclusive("the kubelet of %s was not scraped before and after these pods", w.node))
	case w.before.Error != "" || w.after.Error != "":
		return new(checks.Inconclusive("a scrape of %s failed: %s", w.node, cmp.Or(w.before.Error, w.after.Error)))
	case !w.after.SameProcess(w.before):
		return new(checks.Inconclusive("the kubelet of %s restarted between two scrapes, and lost its samples", w.node))
	}
	return nil
}

// crowded is the finding for more samples than our pods gave, when other
// people's may have given the rest.
func (w *window) crowded(found checks.Finding, surplus bool) checks.Finding {
	if found.Unexplained() && surplus && w.batch.Foreign[w.node] > 0 {
		return checks.Skip("other people's pods changed on %s during the batch, and this histogram cannot tell theirs from ours", w.node)
	}
	return found
}

// account is some pods and the samples that the kubelet took of them: a single
// pod when the log tells which sample is whose, and else all of a window's.
type account struct {
	*window
	pods       []started
	sli, total evidence.Histogram
	// named says that the log tied the samples to the one pod.
	named bool
	// unjudged says why the account cannot be judged, if it cannot.
	unjudged *checks.Finding
	// disagreement says how the log differs from the histograms.
	disagreement string
}

// started is a pod with our own figures for it.
type started struct {
	*evidence.Pod
	checks.Timeline
	// total runs from the rounded creationTimestamp to our watch, by the node's clock.
	total     float64
	tolerance checks.Tolerance
	// margin is the seconds that its times are allowed to be off.
	margin func(checks.Tolerance) float64
}

// single reports whether the samples are certainly those of one pod.
func (a *account) single() bool {
	return a.unjudged == nil && (a.named || len(a.pods) == 1 && a.batch.Foreign[a.node] == 0)
}

// accountsOf returns the accounts that hold a case's pods.
func accountsOf(c *evidence.Case) []*account {
	var accounts []*account
	for _, batch := range c.Batches() {
		for _, w := range windowsOf(batch) {
			accounts = append(accounts, w.accounts(func(pod *evidence.Pod) bool { return pod.Case == c })...)
		}
	}
	return accounts
}

func (w *window) accounts(wanted func(*evidence.Pod) bool) []*account {
	if !slices.ContainsFunc(w.pods, wanted) {
		return nil
	}
	if why := w.unreadable(); why != nil {
		return []*account{{window: w, unjudged: why}}
	}
	whole := &account{window: w, sli: w.gained(evidence.PodStartSLI), total: w.gained(evidence.PodStartTotal)}
	byPod, disagreement := w.reconcile(whole)
	if byPod == nil {
		whole.disagreement = disagreement
		whole.hold(w.pods...)
		return []*account{whole}
	}
	var accounts []*account
	for _, pod := range w.pods {
		if wanted(pod) {
			a := cmp.Or(byPod[pod.Name], &account{window: w})
			a.named = true
			a.hold(pod)
			accounts = append(accounts, a)
		}
	}
	return accounts
}

// reconcile splits the histograms by pod, if the log's lines add up to them in
// count, sum and buckets. Other people's pods are in both, and so drop out.
func (w *window) reconcile(whole *account) (byPod map[string]*account, disagreement string) {
	if w.batch.End == nil || !w.batch.End.Logs {
		return nil, ""
	}
	const printed = 1e-6
	byPod = map[string]*account{}
	var slis, totals []checks.Interval
	for _, line := range w.batch.Samples {
		if line.Node != w.node || line.Stage != evidence.Started {
			continue
		}
		a := cmp.Or(byPod[line.Pod], &account{window: w})
		byPod[line.Pod] = a
		a.total.Count, a.total.Sum = a.total.Count+1, a.total.Sum+line.Total
		totals = append(totals, stat.Exactly(line.Total).Widen(printed))
		if !line.Stateful {
			a.sli.Count, a.sli.Sum = a.sli.Count+1, a.sli.Sum+line.SLI
			slis = append(slis, stat.Exactly(line.SLI).Widen(printed))
		}
	}
	if how := checks.Mismatch(whole.sli, slis); how != "" {
		return nil, fmt.Sprintf("by the kubelet's own log, its SLI histogram has %s", how)
	}
	if how := checks.Mismatch(whole.total, totals); how != "" {
		return nil, fmt.Sprintf("by the kubelet's own log, its total histogram has %s", how)
	}
	return byPod, ""
}

// hold adds our figures for some pods.
func (a *account) hold(pods ...*evidence.Pod) {
	for _, pod := range pods {
		timeline, timed := checks.TimelineOf(pod)
		s := started{Pod: pod, Timeline: timeline, total: pod.Started.At.Since(pod.Created) + pod.Clock().Offset, margin: checks.Tolerance.Seconds}
		// The kubelet's figure rests on when it saw the pod started, and on when
		// the runtime saw each init container start and end.
		instants := []evidence.Time{pod.Started.At}
		for _, line := range pod.Witness {
			if line.Event != evidence.ProbeArrived && line.At < pod.Started.At {
				instants = append(instants, line.At)
			}
		}
		s.tolerance = checks.ToleranceAt(a.batch.Suite.Run, pod.Node, instants...)
		switch {
		case !timed || pod.Started.At > a.after.Sent:
			a.unjudged = new(checks.Inconclusive("pod %s was not timed before the scrape: it %s", pod.Name, checks.Outcome(pod)).On(pod))
		case len(pod.Containers) > 1 && timeline.LastStart == 0:
			a.unjudged = new(checks.Inconclusive("the witness's log of pod %s could not be read", pod.Name).On(pod))
		}
		a.pods = append(a.pods, s)
	}
}

// timed judges the account's times, unless the instruments were too far off.
func (a *account) timed(judge func(*account) checks.Finding) checks.Finding {
	for _, pod := range a.pods {
		if pod.tolerance.PastCap() {
			return pod.tolerance.TooNoisy().On(pod.Pod)
		}
	}
	found := judge(a)
	if !found.Unexplained() {
		return found
	}
	noisy := *a
	noisy.pods = slices.Clone(a.pods)
	for i := range noisy.pods {
		noisy.pods[i].margin = checks.Tolerance.Reach
	}
	if !judge(&noisy).Unexplained() {
		return checks.Doubted(found)
	}
	return found
}

// finding applies a judge, and allows for what the account cannot tell.
func (a *account) finding(judge func(*account) checks.Finding) checks.Finding {
	if a.unjudged != nil {
		return *a.unjudged
	}
	found := judge(a)
	switch {
	case a.named:
		return found.On(a.pods[0].Pod)
	case a.disagreement != "" && found.Unexplained():
		found.Message += "; " + a.disagreement
	case a.disagreement != "" && found.Verdict != results.Inconclusive:
		// One case's error could hide in the tolerance of all the others.
		found = checks.Inconclusive("the samples cannot be told apart: %s", a.disagreement)
	}
	return a.crowded(found.See("the scrapes of "+a.node), a.total.Count > int64(len(a.pods)))
}

func perCase(applies func(*evidence.Case) bool, judge func(*account) checks.Finding) func(*evidence.Suite) []checks.Finding {
	return checks.PerCase(applies, func(c *evidence.Case) checks.Finding { return judgeCase(c, judge) })
}

func judgeCase(c *evidence.Case, judge func(*account) checks.Finding) checks.Finding {
	var parts []checks.Finding
	unit := "pods"
	for _, a := range accountsOf(c) {
		parts = append(parts, a.finding(judge))
		if len(a.pods) != 1 {
			unit = "scrapes"
		}
	}
	return checks.Combine(unit, parts)
}

// perSuite makes one finding of what judge says of every finished window.
func perSuite(unit string, judge func(*window) []checks.Finding) func(*evidence.Suite) []checks.Finding {
	return func(suite *evidence.Suite) []checks.Finding {
		var parts []checks.Finding
		for _, batch := range suite.Batches {
			if batch.End != nil && slices.ContainsFunc(batch.Pods, func(pod *evidence.Pod) bool { return pod.Case != nil && scraped(pod.Case) }) {
				for _, w := range windowsOf(batch) {
					parts = append(parts, judge(w)...)
				}
			}
		}
		if len(parts) == 0 {
			return nil
		}
		return []checks.Finding{checks.Combine(unit, parts)}
	}
}
