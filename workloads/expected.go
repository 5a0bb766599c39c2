package workloads

import "time"

// AgeAtRestart is the default of [Scenario.RestartAge]. From 1.35 a kubelet keeps
// the readiness of only those containers that are so old.
const AgeAtRestart = 10 * time.Second

const (
	// relist is how often the kubelet looks for containers that have ended.
	relist = time.Second

	firstPullBackOff = 10 * time.Second
	lastPullBackOff  = 5 * time.Minute

	plainStart       = time.Second
	kubeletComesBack = 3 * time.Second
	longPeriod       = 30 * time.Second
	deletionPerPod   = time.Second / 7
)

// Expected is how long the case itself explains until a pod of it is Ready and
// each of its probes has come once. It leaves out the wait behind other pods'
// pulls, which [Batch.Expected] adds.
func (c Case) Expected() time.Duration {
	holds := time.Duration(c.SchedulingGate + c.Unschedulable)
	inits := time.Duration(c.InitContainers) * (time.Duration(c.InitRuntime) + relist)
	sidecars := time.Duration(c.Sidecars) * relist
	if c.probesSidecar() {
		sidecars += sidecarProbePeriod
	}
	return holds + inits + sidecars + c.transfers() + c.pullBackOff() + c.probeWait()
}

// transfers is how long the registry takes to serve one pod's images.
func (c Case) transfers() time.Duration {
	if c.PullBandwidth <= 0 || c.ImageCache == Cached {
		return 0
	}
	return time.Duration(float64(c.ImageSize+c.InitImageSize) / float64(c.PullBandwidth) * float64(time.Second))
}

func (c Case) pullBackOff() time.Duration {
	var total time.Duration
	for next, failed := firstPullBackOff, 0; failed < c.PullFailures; failed++ {
		total += next
		next = min(2*next, lastPullBackOff)
	}
	return total * time.Duration(count(c.ImageSize > 0, c.InitImageSize > 0))
}

// probeWait allows a period for the first tick after the delay and the warm-up,
// and another for the probes that wait for the startup probe.
func (c Case) probeWait() time.Duration {
	periods := Duration(1 + count(c.Probe == AllProbes))
	return time.Duration(max(c.ProbeInitialDelay, c.WarmUp) + periods*c.ProbePeriod)
}

// WatchedPeriods is for how many periods a pod is kept after its first probe,
// to see their spacing.
func (c Case) WatchedPeriods() int {
	if c.Probe == Startup || time.Duration(c.ProbePeriod) > longPeriod {
		return 0
	}
	return 2
}

func (c Case) repeatedProbes() time.Duration {
	return time.Duration(c.WatchedPeriods()) * time.Duration(c.ProbePeriod)
}

// Expected is how long the batch's cases and load explain, from its first
// create until its last pod is Ready. Cases are those of its scenario.
func (b Batch) Expected(cases []Case, nodes int) time.Duration {
	return b.until(cases, nodes, Case.Expected)
}

// until returns when the last pod is done, if each takes lasts once it is due
// and the nodes have made the pulls before it.
func (b Batch) until(cases []Case, nodes int, lasts func(Case) time.Duration) time.Duration {
	var end, queueEmpty time.Duration
	pulled := make([]bool, len(cases))
	for _, slot := range b.Pods {
		c, start := cases[slot.Case], slot.Due
		if transfers := c.transfers(); transfers > 0 && b.Pulls != Parallel {
			start = max(start, queueEmpty)
			switch {
			case c.ImageCache == Cold:
				queueEmpty = start + transfers/time.Duration(max(nodes, 1))
			case !pulled[slot.Case]:
				queueEmpty, pulled[slot.Case] = start+transfers, true
			}
		}
		end = max(end, start+lasts(c))
	}
	return end
}

// Expected estimates how long the scenario runs on a healthy cluster that is
// already up.
func (s Scenario) Expected(nodes int) time.Duration {
	s, nodes = s.WithDefaults(), max(nodes, 1)
	cases := s.Cases()
	var total, uptime time.Duration
	for _, b := range s.Plan(nodes, false) {
		var period, took time.Duration
		for _, slot := range b.Pods {
			period = max(period, time.Duration(cases[slot.Case].ProbePeriod))
		}
		if b.Age == Young || b.Pulls == Parallel {
			took, uptime = kubeletComesBack, 0
		}
		if b.Age == Settled {
			took += max(period-uptime, 0)
		}
		if b.Restart == "" {
			took += b.until(cases, nodes, func(c Case) time.Duration { return c.Expected() + c.repeatedProbes() })
			uptime += took
		} else {
			uptime = period + kubeletComesBack
			took += b.Expected(cases, nodes) + time.Duration(s.Restarts)*uptime
			if b.When == WhenReady {
				took += time.Duration(s.RestartAge)
			}
		}
		total += took + plainStart + time.Duration(ceilDiv(len(b.Pods), nodes))*deletionPerPod
	}
	return total
}
