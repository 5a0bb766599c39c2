package drive

import (
	"context"
	"time"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/workloads"
)

// batch is one planned batch as it runs.
type batch struct {
	*Scenario
	workloads.Batch
	// serial tells the batch from the session's others.
	serial int
	// options and names have an entry for each of Pods.
	options []workloads.PodOptions
	names   []string
	// anchors has, by pod, the pod that will make an unschedulable one schedulable.
	anchors map[string]workloads.PodOptions
	// controls are the pods that came after the last restart.
	controls []string
}

// step is one part of a batch's work.
type step func(context.Context) error

func inTurn(ctx context.Context, steps ...step) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) run(ctx context.Context) error {
	if err := inTurn(ctx,
		b.Open, b.makeRoom, b.prepare, b.warmCache, b.prepareKubelets,
		func(ctx context.Context) error { return b.beginBeside(ctx, b.spec.Rate) },
		func(ctx context.Context) error { return b.snapshot(ctx, evidence.Before) },
		b.launch, b.follow, b.collectWitness,
	); err != nil {
		return err
	}
	b.EndBatch()
	return nil
}

// makeRoom removes the last batch's pods, unless the plan lets them stay. Even then
// their events would release late samples unseen.
func (b *batch) makeRoom(ctx context.Context) error {
	if b.Beside && !b.attention.Histograms {
		return nil
	}
	return b.Drain(ctx)
}

func (b *batch) collectWitness(ctx context.Context) error {
	if b.spec.Template != nil {
		return nil
	}
	return b.CollectWitness(ctx, b.names)
}

// follow watches the pods through all that their cases ask for.
func (b *batch) follow(ctx context.Context) error {
	if b.Restart != "" {
		return b.liveThroughRestarts(ctx)
	}
	if err := b.awaitReady(ctx); err != nil {
		return err
	}
	if err := b.snapshot(ctx, evidence.Started); err != nil {
		return err
	}
	return b.watchProbes(ctx)
}

func (b *batch) snapshot(ctx context.Context, stage evidence.Stage) error {
	if !b.attention.Histograms {
		return nil
	}
	return b.Snapshot(ctx, stage)
}

// patience is how long the pods get, from the last create, to be Ready.
func (b *batch) patience() time.Duration {
	return b.Expected(b.cases, len(b.Info.Nodes)) - b.Pods[len(b.Pods)-1].Due + time.Duration(b.spec.Timeout)
}

// awaitReady waits for every pod that the batch has created, anchors too.
func (b *batch) awaitReady(ctx context.Context) error {
	_, err := b.WaitPods(ctx, b.resident, b.patience(), func(pod *evidence.Pod) bool {
		return pod.Ready.Reached() && pod.Started.Reached() || pod.State.Ended()
	})
	return err
}
