package drive

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/workloads"
)

// liveThroughRestarts restarts the kubelets under the batch's pods. Only the
// first restart can come mid-pull or mid-init: the others find the pods Ready.
func (b *batch) liveThroughRestarts(ctx context.Context) error {
	started := func(ctx context.Context) error { return b.snapshot(ctx, evidence.Started) }
	recovered := func(ctx context.Context) error { return b.snapshot(ctx, evidence.Recovered) }
	restart := func(ctx context.Context) error {
		return b.restartKubelets(ctx, b.Info.Nodes, b.Restart, b.overrides, nil)
	}
	again := []step{b.collectWitness, b.awaitAge, restart, b.startControls, b.awaitRecovery, recovered}
	steps := slices.Concat([]step{b.awaitReady, started, b.watchProbes}, again)
	if b.When != workloads.WhenReady {
		steps = []step{b.awaitMidway, started, b.collectWitness, restart, b.startControls, b.awaitRecovery, recovered, b.watchProbes}
	}
	steps = append(steps, slices.Repeat(append([]step{b.removeControls}, again...), b.spec.Restarts-1)...)
	return inTurn(ctx, append(steps, b.crashContainers)...)
}

// restartKubelets takes some kubelets down together, and waits until they serve
// again. Meanwhile, which may be nil, is called for each while it is down.
func (s *Session) restartKubelets(ctx context.Context, nodes []string, kind workloads.Restart, overrides string, meanwhile step) error {
	control := s.Cluster.(cluster.KubeletControl)
	if err := Each(ctx, nodes, func(ctx context.Context, node string) error {
		fault := evidence.Fault{Node: node, Kind: kind, Down: evidence.Now()}
		if err := control.StopKubelet(ctx, node, cluster.Stop(kind)); err != nil {
			return err
		}
		if meanwhile != nil {
			if err := meanwhile(ctx); err != nil {
				return err
			}
		}
		fault.Up = evidence.Now()
		s.Record(evidence.Record{Fault: &fault})
		return control.StartKubelet(ctx, node, []byte(overrides))
	}); err != nil {
		return fmt.Errorf("restarting a kubelet (%s): %w", kind, err)
	}
	return s.awaitKubelets(ctx)
}

// awaitMidway waits until each case has a pod that is pulling, or initializing,
// or else has none left that could be.
func (b *batch) awaitMidway(ctx context.Context) error {
	_, err := b.Wait(ctx, b.patience(), func(suite *evidence.Suite) bool {
		midway, waiting := map[*evidence.Case]bool{}, map[*evidence.Case]bool{}
		for _, name := range b.names {
			if pod := suite.Pod(name); !pod.Started.Reached() && !pod.State.Ended() && pod.CreateError == "" {
				waiting[pod.Case] = true
				if isMidway(pod, b.When) {
					midway[pod.Case] = true
				}
			}
		}
		return len(midway) == len(waiting)
	})
	return err
}

func isMidway(pod *evidence.Pod, when workloads.RestartWhen) bool {
	if when == workloads.WhenPulling {
		return len(pod.PullEvents) > 0 && !pod.PullEvents[len(pod.PullEvents)-1].Done
	}
	return slices.ContainsFunc(pod.Containers, func(container evidence.Container) bool {
		return container.Kind == evidence.Init && pod.State.Container(container.Name).Running
	})
}

// awaitAge waits until every container is as old as the scenario asks.
func (b *batch) awaitAge(ctx context.Context) error {
	var youngest evidence.Time
	b.viewPods(func(pod *evidence.Pod) {
		youngest = max(youngest, pod.Started.At)
		if episodes := pod.Episodes(); len(episodes) > 0 && b.Restart == workloads.Reboot {
			youngest = max(youngest, episodes[len(episodes)-1].Recovered().At)
		}
	})
	return sleepUntil(ctx, youngest.Add(b.spec.RestartAge.Seconds()))
}

func (b *batch) viewPods(read func(*evidence.Pod)) {
	b.View(func(suite *evidence.Suite) {
		for _, name := range b.names {
			read(suite.Pod(name))
		}
	})
}

// startControls gives each node a new pod. A kubelet that restarts well changes
// nothing in the API, so only a new pod shows that it is back at work, and that
// its histograms count.
func (b *batch) startControls(ctx context.Context) (err error) {
	if b.Restart == workloads.Reboot && !b.attention.Histograms {
		return nil
	}
	var launches []Launch
	for _, node := range b.Info.Nodes {
		pod := b.PlainPod()
		pod.Spec.NodeName = node
		launches = append(launches, Launch{Pod: pod, Role: evidence.RestartControl})
	}
	b.controls, err = b.Launch(ctx, slices.Values(launches))
	return err
}

// removeControls keeps many restarts from filling the nodes.
func (b *batch) removeControls(ctx context.Context) error {
	if err := b.DeletePods(ctx, b.controls); err != nil {
		return err
	}
	_, err := b.WaitPods(ctx, b.controls, deletionPatience, func(pod *evidence.Pod) bool { return pod.Gone })
	return err
}

// awaitRecovery waits until the pods are back, and have had time to lose their readiness.
func (b *batch) awaitRecovery(ctx context.Context) error {
	var tookOver evidence.Time
	if _, err := b.WaitPods(ctx, b.controls, b.patience(), func(pod *evidence.Pod) bool {
		tookOver = max(tookOver, pod.Started.At)
		return pod.Started.Reached() || pod.State.Ended()
	}); err != nil {
		return err
	}
	if b.Restart != workloads.Reboot && b.When == workloads.WhenReady {
		// Each probe's worker first sleeps for a random part of its period.
		var period float64
		b.viewPods(func(pod *evidence.Pod) { period = max(period, pod.LongestPeriod()) })
		if err := sleepUntil(ctx, tookOver.Add(period+probeCounted)); err != nil {
			return err
		}
	}
	// Each pod is asked anew, since one that was Ready may yet cease to be.
	_, err := b.Wait(ctx, b.patience()+time.Duration(len(b.names))*time.Second, func(suite *evidence.Suite) bool {
		return !slices.ContainsFunc(b.names, func(name string) bool {
			pod := suite.Pod(name)
			episodes := pod.Episodes()
			return pod.CreateError == "" && !pod.State.Ended() && (len(episodes) == 0 || !episodes[len(episodes)-1].Recovered().Reached())
		})
	})
	return err
}
