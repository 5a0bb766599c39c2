package judge

import (
	"crypto/sha256"
	"fmt"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/results"
)

func environment(run *evidence.Run) results.Environment {
	return results.Environment{
		Provider:      run.Cluster.Provider,
		Kubelet:       run.Cluster.Components["kubelet"].Version,
		Nodes:         len(run.Cluster.Nodes),
		Simulated:     run.Cluster.Simulated,
		Components:    run.Cluster.Components,
		KubeletConfig: run.Cluster.KubeletConfig,
		FeatureGates:  run.Cluster.FeatureGates,
		Machine:       run.Header.Machine,
		Startline:     run.Header.Startline,
		Profile:       run.Header.Profile,
		Seed:          run.Header.Seed,
		Command:       run.Header.Command,
	}
}

func instrument(run *evidence.Run) results.Instrument {
	worst := results.Instrument{WatchLag: run.Lags.Worst(run.First, run.Last), Stall: run.Stalls.Worst(run.First, run.Last)}
	for _, clock := range run.Clocks {
		worst.ClockError = max(worst.ClockError, clock.Error)
	}
	for _, suite := range run.Suites {
		worst.Gaps += len(suite.Gaps)
		for _, batch := range suite.Batches {
			for _, pod := range batch.Pods {
				worst.CreateDelay = max(worst.CreateDelay, pod.Sent.Since(pod.Due))
			}
		}
	}
	return worst
}

func summary(suite *evidence.Suite, standard Standard) results.Suite {
	summary := results.Suite{Name: suite.Name, Seconds: suite.Last.Since(suite.First), Primary: standard.Primary, Named: suite.Named}
	if suite.End != nil {
		summary.Skipped = suite.End.Skipped
	}
	// The digest leaves out how many pods there were: more of the same load compares.
	digest := sha256.New()
	for _, c := range suite.Cases {
		fmt.Fprintln(digest, c.Scenario, c.Spec.Params)
	}
	var largest []*evidence.Pod
	for _, batch := range suite.Batches {
		var measured []*evidence.Pod
		for _, pod := range batch.Pods {
			if pod.Case != nil {
				measured = append(measured, pod)
			}
		}
		if len(measured) > len(largest) {
			largest, summary.WantedRate = measured, batch.Rate
		}
	}
	if n := len(largest); n > 1 && largest[n-1].Due > largest[0].Due {
		planned, took := largest[n-1].Due.Since(largest[0].Due), largest[n-1].Sent.Since(largest[0].Due)
		summary.AchievedRate = summary.WantedRate * planned / max(took, planned)
	}
	fmt.Fprintln(digest, summary.WantedRate)
	summary.Workload = fmt.Sprintf("%x", digest.Sum(nil)[:6])
	return summary
}
