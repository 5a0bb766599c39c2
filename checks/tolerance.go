package checks

import (
	"fmt"

	"github.com/startline/startline/evidence"
)

const (
	// BaseTolerance covers two watchers of one event on a quiet machine.
	BaseTolerance = 0.050
	// MaxTolerance is half of the 250 ms error that a check must catch.
	MaxTolerance = 0.125
	// noiseReach is how far around an instant the instruments' delays count.
	noiseReach = 0.25
)

// Tolerance is how far one of our times may be from the truth, in seconds.
type Tolerance struct {
	Stall, WatchLag, Clock float64
	// Queue is how long others waited for the CPU. That puts none of our times
	// off, so it is no part of the tolerance, but it can delay what we compare with.
	Queue float64
}

// ToleranceAt derives the tolerance of times taken at some instants from the
// error that the instruments reported around them. Node is that whose clock
// took part, if any.
func ToleranceAt(run *evidence.Run, node string, instants ...evidence.Time) Tolerance {
	tolerance := Tolerance{Clock: run.Clocks[node].Error}
	for _, at := range instants {
		from, to := at.Add(-noiseReach), at.Add(noiseReach)
		tolerance.Stall = max(tolerance.Stall, run.Stalls.Worst(from, to))
		tolerance.Queue = max(tolerance.Queue, run.Queues.Worst(from, to))
		tolerance.WatchLag = max(tolerance.WatchLag, run.Lags.Worst(from, to))
	}
	return tolerance
}

// Seconds returns the tolerance.
func (t Tolerance) Seconds() float64 { return BaseTolerance + max(t.Stall, t.WatchLag)*2 + t.Clock }

// Reach returns how far apart the same noise could push two honest times, if it
// struck at every hand-over between them: from runc to the shim, containerd, the
// kubelet, the API server and its watch. Agreement within the tolerance is
// evidence for a check; only disagreement beyond its reach is evidence against.
func (t Tolerance) Reach() float64 {
	const handOvers = 6
	return t.Seconds() + handOvers*max(t.Stall, t.WatchLag, t.Queue)
}

// PastCap reports whether the instruments were too far off to judge by.
func (t Tolerance) PastCap() bool { return t.Seconds() > MaxTolerance }

// Spare is how closely two times must agree to rule out the error that must be
// caught, once the tolerance is past its cap. It shrinks as the noise grows.
func (t Tolerance) Spare() float64 { return 2*MaxTolerance - t.Seconds() }

// Weigh withholds an unexplained failure whose size is not known, if noise could
// have caused one of the size that a check must catch.
func (t Tolerance) Weigh(found Finding) Finding {
	if found.Unexplained() && t.Reach() > 2*MaxTolerance {
		return Doubted(found)
	}
	return found
}

// Doubted is the finding for a failure that is within the reach of noise.
func Doubted(failure Finding) Finding {
	doubted := Inconclusive("%s, but waits for the CPU could account for that: use a quieter machine", failure.Message)
	doubted.Evidence = failure.Evidence
	return doubted
}

// TooNoisy is the finding for a tolerance that is past its cap.
func (t Tolerance) TooNoisy() Finding {
	return Inconclusive("the tolerance would be %s, past its cap of %s (CPU wait %s, watch lag %s, clock error %s): use a quieter machine",
		Seconds(t.Seconds()), Seconds(MaxTolerance), Seconds(t.Stall), Seconds(t.WatchLag), Seconds(t.Clock))
}

// Seconds writes a length of time for a message.
func Seconds(seconds float64) string {
	if -0.1 < seconds && seconds < 0.1 {
		return fmt.Sprintf("%.0f ms", seconds*1000)
	}
	return fmt.Sprintf("%.2f s", seconds)
}
