package workloads

import (
	"cmp"
	"runtime"
	"time"
)

// The header of a scenario file.
const (
	APIVersion = "startline/v1"
	Kind       = "Scenario"
)

const second = Duration(time.Second)

// DefaultRate is the creations a second of a scenario that names no rate. It
// depends on the core count alone, so a slow kubelet cannot lighten its own load.
// At 2.5 a core, a kind node with 60 pods falls ever further behind.
func DefaultRate() float64 { return min(max(2*float64(runtime.NumCPU()), 2), 20) }

// WithDefaults fills in the fields that are unset. The other methods of
// Scenario call it themselves.
func (s Scenario) WithDefaults() Scenario {
	s.APIVersion = cmp.Or(s.APIVersion, APIVersion)
	s.Kind = cmp.Or(s.Kind, Kind)
	s.Pods = cmp.Or(s.Pods, 5)
	s.Rate = cmp.Or(s.Rate, DefaultRate())
	s.Burst = cmp.Or(s.Burst, 1)
	s.Resident = cmp.Or(s.Resident, 100)
	s.Order = cmp.Or(s.Order, Interleaved)
	s.Restarts = cmp.Or(s.Restarts, 1)
	s.RestartAge = cmp.Or(s.RestartAge, Duration(AgeAtRestart))
	s.Timeout = cmp.Or(s.Timeout, 60*second)
	return s
}

// withDefaults fills in the dimensions that apply to the case and clears the
// rest, such as the probe period of a pod that has no probe.
func (c Case) withDefaults() Case {
	c.Containers = cmp.Or(c.Containers, 1)

	inits := c.InitContainers > 0
	settle(&c.InitRuntime, inits, second)
	settle(&c.InitImageSize, inits, 0)

	pulls := c.Pulls()
	twoSeconds := (max(c.ImageSize, c.InitImageSize) + 1) / 2
	settle(&c.ImageCache, pulls, Cold)
	settle(&c.PullBandwidth, pulls, min(twoSeconds, 50*MiB))
	settle(&c.PullFailures, pulls, 0)

	probed := len(c.Probes()) > 0
	settle(&c.ProbeHandler, probed, HTTP)
	settle(&c.ProbeInitialDelay, probed, 0)
	settle(&c.ProbePeriod, probed, 10*second)
	settle(&c.ProbeTimeout, probed, second)
	settle(&c.ProbeFailureThreshold, probed, 3)
	settle(&c.WarmUp, probed, 0)

	settle(&c.RestartWhen, c.Restarts(), WhenReady)
	return c
}

func settle[T comparable](dimension *T, applies bool, byDefault T) {
	var unset T
	if applies {
		*dimension = cmp.Or(*dimension, byDefault)
	} else {
		*dimension = unset
	}
}
