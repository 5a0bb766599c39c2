package checks

import (
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/stat"
	"github.com/startline/startline/workloads"
)

// Timeline is where a started pod's time went, in seconds from its create.
type Timeline struct {
	// Pull and Init are the time in image pulls and in init-container runs, and
	// Excluded is their union: what the SLI leaves out.
	Pull, Init, Excluded Interval
	// LastStart is when the last container's process started; 0 if no witness told.
	LastStart float64
	// Pulls are those that the pod's containers waited for.
	Pulls []Pull
}

// Pull is one container's wait for its image.
type Pull struct {
	// Seconds is the length of the wait, failed attempts included.
	Seconds Interval
	// From and To are when it was first and last seen to go on.
	From, To float64
	// Failed says that an attempt failed, and Fetched that the registry then
	// sent the image for this pod rather than for another.
	Failed, Fetched bool
}

// TimelineOf works out a pod's timeline, if the watch timed its start.
//
// A pull lasts at least from its first request, or the kubelet's Pulling event
// if that reached us sooner, until its last byte. It lasts at most the gap
// around it: from the step before until the Pulled event or the container's start.
func TimelineOf(pod *evidence.Pod) (Timeline, bool) {
	if !pod.Started.Timed() {
		return Timeline{}, false
	}
	var timeline Timeline
	var pulls, inits bracket
	previous := pod.Sent
	if pod.Bound.Timed() {
		previous = pod.Bound.At
	}
	for _, container := range pod.Containers {
		run := runOf(pod, container, previous)
		if container.Image != "" {
			if pull, ok := pulls.addPull(pod, container, previous, run.startedBy); ok {
				timeline.Pulls = append(timeline.Pulls, pull)
			}
		}
		if container.Kind == evidence.Init {
			inits.add(pod, run.inner, run.outer)
		}
		if run.witnessed {
			timeline.LastStart = max(timeline.LastStart, run.startedBy.Since(pod.Due))
			previous = run.inner.to
		}
	}
	timeline.Pull, timeline.Init = pulls.length(), inits.length()
	timeline.Excluded = bracket{append(pulls.inner, inits.inner...), append(pulls.outer, inits.outer...)}.length()
	return timeline, true
}

type span struct{ from, to evidence.Time }

// bracket holds spans that lie within some activity, and spans that contain it.
type bracket struct{ inner, outer []Interval }

func (b *bracket) add(pod *evidence.Pod, inner, outer span) {
	b.inner = append(b.inner, Interval{Lo: inner.from.Since(pod.Due), Hi: inner.to.Since(pod.Due)})
	b.outer = append(b.outer, Interval{Lo: min(outer.from, inner.from).Since(pod.Due), Hi: max(outer.to, inner.to).Since(pod.Due)})
}

func (b bracket) length() Interval {
	return Interval{Lo: stat.Covered(b.inner), Hi: stat.Covered(b.outer)}
}

// containerRun is a container's first run; only an init container's has a length.
type containerRun struct {
	inner, outer span
	startedBy    evidence.Time
	witnessed    bool
}

func runOf(pod *evidence.Pod, container evidence.Container, previous evidence.Time) containerRun {
	var seen span
	for _, line := range pod.Witness {
		switch {
		case line.Container != container.Name:
		case line.Event == evidence.ProcessStart && seen.from == 0:
			seen = span{line.At, line.At}
		case line.Event == evidence.ProcessExit && container.Kind == evidence.Init && line.At < pod.Started.At:
			seen.to = line.At
		}
	}
	if seen.from != 0 {
		return containerRun{inner: seen, outer: seen, startedBy: seen.from, witnessed: true}
	}
	// Without the witness there is only the watch, which shows each change late.
	run := containerRun{startedBy: pod.Started.At, inner: span{previous, previous}, outer: span{previous, pod.Started.At}}
	for _, state := range pod.History {
		status := state.Container(container.Name)
		if (status.Running || status.Exited) && state.At < run.startedBy {
			run.startedBy, run.inner = state.At, span{state.At, state.At}
		}
		if status.Exited && state.At < run.outer.to {
			run.outer.to = state.At
			run.inner.to = max(run.inner.from, state.At.Add(-relistPeriod))
		}
	}
	return run
}

// relistPeriod is how long a kubelet may take to notice that a container exited.
const relistPeriod = 1.0

func (b *bracket) addPull(pod *evidence.Pod, container evidence.Container, from, to evidence.Time) (Pull, bool) {
	var began evidence.Time
	for _, event := range pod.PullEvents {
		switch {
		case event.Container != container.Name:
		case event.Done:
			to = min(to, event.At)
		case began == 0:
			began = event.At
		}
	}
	attempts := attemptsOf(pod.Batch.Suite.Transfers[container.Image], span{from, to})
	if began == 0 && len(attempts) == 0 {
		return Pull{}, false
	}
	var pull Pull
	var own bracket
	gap := span{from, to}
	_, ours := pod.Batch.Suite.Transfers[container.Image]
	switch {
	case !ours:
		// Another registry served it, so the two events are all that there is.
		own.add(pod, span{min(began, to), to}, gap)
	case began == 0 && sharesImage(pod) || len(attempts) == 0:
		// The requests may have been another pod's.
		own.add(pod, span{from, from}, gap)
	default:
		for i, attempt := range attempts {
			if sharesImage(pod) && i > 0 {
				break
			}
			if began != 0 && (i == 0 && began < attempt.from || sharesImage(pod)) {
				attempt.from = min(began, attempt.to)
			}
			own.add(pod, attempt.span, gap)
			pull.Failed, pull.Fetched = pull.Failed || attempt.failed, !attempt.failed
		}
	}
	pull.Seconds = own.length()
	pull.From, pull.To = own.inner[0].Lo, own.inner[len(own.inner)-1].Hi
	b.inner, b.outer = append(b.inner, own.inner...), append(b.outer, own.outer...)
	return pull, true
}

// attempt is the requests of one pull, up to its failure or its last byte.
type attempt struct {
	span
	failed bool
}

// attemptGap parts two attempts: far less than the kubelet's back-off, and far
// more than the runtime leaves between the requests of one pull.
const attemptGap = 0.5

func attemptsOf(transfers []evidence.Transfer, within span) []attempt {
	var attempts []attempt
	for _, transfer := range transfers {
		if transfer.End < within.from || transfer.End > within.to {
			continue
		}
		start := max(transfer.Start, within.from)
		last := len(attempts) - 1
		if last < 0 || attempts[last].failed && (!transfer.Failed || start.Since(attempts[last].to) > attemptGap) {
			attempts = append(attempts, attempt{span: span{start, transfer.End}})
			last++
		}
		attempts[last].from, attempts[last].to = min(attempts[last].from, start), max(attempts[last].to, transfer.End)
		attempts[last].failed = transfer.Failed
	}
	return attempts
}

func sharesImage(pod *evidence.Pod) bool { return pod.Spec().ImageCache == workloads.Shared }
