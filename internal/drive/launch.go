package drive

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/observe"
	"github.com/startline/startline/workloads"
)

// arrival is a pod of the batch, or a plain one that helps, and when to create it.
type arrival struct {
	pod    int
	helper *workloads.PodOptions
	due    time.Duration
}

// launch creates the pods, and releases those that are held when their time comes.
func (b *batch) launch(ctx context.Context) error {
	var arrivals []arrival
	var releases errgroup.Group
	start := time.Now()
	for i, slot := range b.Pods {
		c := b.cases[slot.Case]
		b.images = append(b.images, imagesOf(b.options[i])...)
		arrivals = append(arrivals, arrival{pod: i, due: slot.Due})
		ungated := slot.Due + time.Duration(c.SchedulingGate)
		if c.SchedulingGate > 0 {
			releases.Go(func() error { return b.ungate(ctx, b.names[i], start.Add(ungated)) })
		}
		if c.Unschedulable > 0 {
			arrivals = append(arrivals, arrival{helper: new(b.anchors[b.names[i]]), due: ungated + time.Duration(c.Unschedulable)})
		}
	}
	if b.needsControl() {
		arrivals = append(arrivals, arrival{helper: new(b.PodOptions())})
	}
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return cmp.Compare(a.due, b.due) })

	// Pods are built one at a time, since thousands would not fit in memory together.
	_, err := b.Launch(ctx, func(yield func(Launch) bool) {
		for _, arrival := range arrivals {
			launch := Launch{Due: arrival.due}
			if index := b.Pods[arrival.pod].Case; arrival.helper != nil {
				launch.Pod = workloads.Scenario{}.Pod(workloads.Case{}, *arrival.helper)
			} else {
				launch.Pod, launch.Case = b.spec.Pod(b.cases[index], b.options[arrival.pod]), b.ids[index]
			}
			if !yield(launch) {
				return
			}
		}
	})
	return cmp.Or(releases.Wait(), err)
}

// needsControl reports whether the SLI may count none of the batch's pods.
// One that it must count then shows that it counts at all.
func (b *batch) needsControl() bool {
	return b.attention.Histograms && !slices.ContainsFunc(b.Pods, func(slot workloads.Slot) bool {
		c := b.cases[slot.Case]
		return !c.Stateful() && !c.Held() && !c.Exits()
	})
}

func (b *batch) ungate(ctx context.Context, name string, at time.Time) error {
	if err := observe.Sleep(ctx, time.Until(at)); err != nil {
		return err
	}
	if _, err := b.WaitPods(ctx, []string{name}, patience, func(pod *evidence.Pod) bool { return pod.Seen.Reached() }); err != nil {
		return err
	}
	return b.PatchPod(ctx, name, fmt.Sprintf(`{"spec":{"schedulingGates":[{"$patch":"delete","name":%q}]}}`, workloads.Gate))
}
