package gates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
)

// batch is some loads as they run side by side.
type batch struct {
	*driver
	loads []*queuedLoad
	// countsPatches says that the API server is scraped before and after the batch.
	countsPatches bool
}

// run leaves nothing behind, even after an error: a pod group's finalizers
// would outlast the session's own clean-up.
func (d *driver) run(ctx context.Context, loads []*queuedLoad) error {
	b := &batch{driver: d, loads: loads}
	if err := b.BeginBatch(ctx, loads[0].Rate); err != nil {
		return err
	}
	err := b.measure(ctx)
	b.mu.Lock()
	clear(b.jobs)
	b.mu.Unlock()
	if err == nil {
		b.EndBatch()
	}
	return cmp.Or(err, b.clear(ctx))
}

func (b *batch) measure(ctx context.Context) error {
	for _, step := range []func(context.Context) error{b.scrapeBefore, b.load, b.awaitRunning, b.scrapeAfter} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// load creates the pods and the Jobs, plays out each load's hold or fault, and
// returns when the gates are gone or have been given up on.
func (b *batch) load(ctx context.Context) error {
	var actors errgroup.Group
	var all []drive.Launch
	var lastDue time.Duration
	for _, load := range b.loads {
		lastDue = max(lastDue, load.due(load.Pods-1))
		if load.Gate == evidence.ElasticGate {
			b.launchJobs(ctx, &actors, load)
			continue
		}
		launches := b.launches(load)
		all = append(all, launches...)
		var pods []string
		for _, launch := range launches {
			pods = append(pods, launch.Pod.Name)
		}
		actors.Go(func() error { return b.interfere(ctx, load, pods) })
	}
	slices.SortStableFunc(all, func(x, y drive.Launch) int { return cmp.Compare(x.Due, y.Due) })
	actors.Go(func() error { return observe.Sleep(ctx, lastDue) })

	settled := make(chan error, 1)
	go func() {
		err := actors.Wait()
		if err == nil {
			err = b.awaitUngated(ctx)
		}
		settled <- err
	}()
	_, err := b.Launch(ctx, b.withSoundings(all, func() bool { return len(settled) > 0 }))
	return cmp.Or(<-settled, err)
}

// withSoundings fills each pause between creates with pods that Kueue ignores,
// until done. A create is how the lag of our watch is measured, and the
// tolerance needs that lag at each removal.
func (b *batch) withSoundings(launches []drive.Launch, done func() bool) iter.Seq[drive.Launch] {
	const interval = 100 * time.Millisecond
	return func(yield func(drive.Launch) bool) {
		for next := (drive.Launch{}); len(launches) > 0 || b.metrics != nil && !done(); {
			if len(launches) > 0 && (b.metrics == nil || launches[0].Due <= next.Due+interval) {
				next, launches = launches[0], launches[1:]
			} else {
				next = drive.Launch{Pod: b.PlainPod(), Due: next.Due + interval}
				next.Pod.Spec.SchedulerName = noScheduler
			}
			if !yield(next) {
				return
			}
		}
	}
}

func (b *batch) awaitRunning(ctx context.Context) error {
	var running []string
	b.viewBatch(func(batch *evidence.Batch) {
		for _, pod := range batch.Pods {
			if pod.Case != nil && !pod.Case.Unbound && ungated(pod) {
				running = append(running, pod.Name)
			}
		}
	})
	timeout := patience + time.Duration(len(running))*time.Second
	_, err := b.WaitPods(ctx, running, timeout, func(pod *evidence.Pod) bool { return pod.Ready.Reached() || pod.State.Ended() })
	return err
}

func ungated(pod *evidence.Pod) bool { return pod.Seen.Reached() && len(pod.State.Gates) == 0 }

func (b *batch) viewBatch(read func(*evidence.Batch)) {
	b.View(func(suite *evidence.Suite) { read(suite.Batches[len(suite.Batches)-1]) })
}

// awaitUngated waits for both watches: a gate may be seen gone before its Workload is seen admitted.
func (b *batch) awaitUngated(ctx context.Context) error {
	var planned, next int
	for _, load := range b.loads {
		planned += load.Pods
	}
	return b.awaitKueue(ctx, func(suite *evidence.Suite) bool {
		pods := suite.Batches[len(suite.Batches)-1].Pods
		for ; next < len(pods); next++ {
			pod := pods[next]
			if suite.Kueue.Pods[pod.Name] == nil {
				continue
			}
			lost := pod.State.Deleted || pod.CreateError != "" && !pod.Seen.Reached()
			if !lost && (!ungated(pod) || !pod.Admission().Reached()) {
				return false
			}
			planned--
		}
		return planned <= 0
	})
}

// awaitKueue waits until done, or until Kueue has made no progress for the whole
// timeout. So a slow Kueue is measured to the end, and only a stuck one is given up on.
func (b *batch) awaitKueue(ctx context.Context, done func(*evidence.Suite) bool) error {
	for before := b.progress(); ; {
		if finished, err := b.Wait(ctx, b.options.Timeout, done); finished || err != nil {
			return err
		}
		now := b.progress()
		if now == before {
			return nil
		}
		before = now
	}
}

// progress counts the steps that the batch's pods have taken.
func (b *batch) progress() (steps int) {
	b.viewBatch(func(batch *evidence.Batch) {
		steps = len(batch.Suite.Kueue.Pods) + len(batch.Suite.Kueue.Admissions)
		for _, pod := range batch.Pods {
			steps += len(pod.Ungated)
			if pod.Admission().Reached() {
				steps++
			}
			if pod.Case != nil && pod.Seen.Reached() {
				steps++
			}
		}
	})
	return steps
}

// clear deletes the Workloads too, since Kueue keeps its finalizer on a group's
// pods until their Workload goes.
func (b *batch) clear(ctx context.Context) error {
	pods, workloads := b.Client.CoreV1().Pods(b.Namespace), b.dynamic.Resource(workloadsAPI).Namespace(b.Namespace)
	now, all, one := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}, metav1.ListOptions{}, metav1.ListOptions{Limit: 1}
	if slices.ContainsFunc(b.loads, func(load *queuedLoad) bool { return load.Gate == evidence.ElasticGate }) {
		if err := drive.Persist(ctx, func() error { return b.Client.BatchV1().Jobs(b.Namespace).DeleteCollection(ctx, now, all) }); err != nil {
			return fmt.Errorf("deleting Jobs: %w", err)
		}
	}
	// A controller that is behind may create one more of either, so the deletion is repeated.
	var deleted time.Time
	if err := observe.Await(ctx, patience+time.Duration(b.progress())*time.Second/4, "Kueue to let go of the pods and Workloads", func(ctx context.Context) error {
		if time.Since(deleted) > 2*time.Second {
			if err := errors.Join(pods.DeleteCollection(ctx, now, all), workloads.DeleteCollection(ctx, now, all)); err != nil {
				return err
			}
			deleted = time.Now()
		}
		podsLeft, podsErr := pods.List(ctx, one)
		workloadsLeft, workloadsErr := workloads.List(ctx, one)
		if err := errors.Join(podsErr, workloadsErr); err != nil || len(podsLeft.Items)+len(workloadsLeft.Items) == 0 {
			return err
		}
		return errors.New("some are still there")
	}); err != nil {
		return err
	}
	return b.Drain(ctx)
}
