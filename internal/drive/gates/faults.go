package gates

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
)

const (
	// keepGateAnnotation names a gate that the policy in manifests.yaml keeps on its pod.
	keepGateAnnotation = "startline.dev/keep-gate"
	touchAnnotation    = "startline.dev/touch"
	// hold is how long Kueue is given to remove a gate that it should not.
	hold = 300 * time.Millisecond
	// contention is how long after its admission a pod keeps changing under Kueue.
	contention = 0.1
)

// interfere gets in Kueue's way as the load asks, and then gets out of it.
func (b *batch) interfere(ctx context.Context, load *queuedLoad, pods []string) error {
	switch {
	case load.Held:
		return b.holdQuota(ctx, load, pods)
	case load.Replaced:
		return b.makeRoom(ctx, pods[:load.Group])
	case load.Patch == Refused:
		return b.refuse(ctx, load, pods)
	case load.Patch == Conflicting:
		return drive.Each(ctx, pods, b.contend)
	}
	return nil
}

// awaitEach waits as awaitKueue does until each pod has been seen, and satisfies done.
func (b *batch) awaitEach(ctx context.Context, pods []string, done func(*evidence.Pod) bool) error {
	return b.awaitKueue(ctx, func(suite *evidence.Suite) bool {
		for ; len(pods) > 0; pods = pods[1:] {
			if pod := suite.Pod(pods[0]); pod == nil || !pod.Seen.Reached() || !done(pod) {
				return false
			}
		}
		return true
	})
}

func (b *batch) holdQuota(ctx context.Context, load *queuedLoad, pods []string) error {
	if err := b.awaitEach(ctx, pods, func(pod *evidence.Pod) bool {
		kueue := &pod.Batch.Suite.Kueue
		_, waits := kueue.Admissions[kueue.Pods[pod.Name].Owner]
		return waits
	}); err != nil {
		return err
	}
	if err := observe.Sleep(ctx, hold); err != nil {
		return err
	}
	b.Record(evidence.Record{Kueue: &evidence.KueueRecord{Release: &evidence.QuotaRelease{Case: load.id}}})
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/resourceGroups/0/flavors/0/resources/0/nominalQuota","value":%q}]`, ampleQuota)
	return drive.Each(ctx, load.queues, func(ctx context.Context, queue queue) error {
		return drive.Persist(ctx, func() error {
			_, err := b.dynamic.Resource(clusterQueues).Patch(ctx, queue.cluster, types.JSONPatchType, patch, metav1.PatchOptions{})
			return err
		})
	})
}

// makeRoom deletes the first pod of a group once all have lost their gates.
func (b *batch) makeRoom(ctx context.Context, group []string) error {
	if err := b.awaitEach(ctx, group, ungated); err != nil {
		return err
	}
	return b.DeletePods(ctx, group[:1])
}

// awaitRefusal waits for the policy to be in force, by asking for a pod that it refuses.
func (b *batch) awaitRefusal(ctx context.Context) error {
	pod := b.PlainPod()
	pod.Annotations = map[string]string{keepGateAnnotation: evidence.AdmissionGate}
	return observe.Await(ctx, patience, "the admission policy", func(ctx context.Context) error {
		_, err := b.Client.CoreV1().Pods(b.Namespace).Create(ctx, pod, dryRun)
		if apierrors.IsForbidden(err) {
			return nil
		}
		return errors.Join(err, errors.New("it is not in force"))
	})
}

// refuse lifts the policy from the pods once Kueue has had time to be refused. Whether
// it was is read afterwards: a scrape of the API server would hold our watches back.
func (b *batch) refuse(ctx context.Context, load *queuedLoad, pods []string) error {
	if err := b.awaitEach(ctx, pods, func(pod *evidence.Pod) bool { return pod.Admission().Reached() }); err != nil {
		return err
	}
	pause := hold
	if load.Gate == evidence.TopologyGate {
		pause += BatchPeriod
	}
	if err := observe.Sleep(ctx, pause); err != nil {
		return err
	}
	return drive.Each(ctx, pods, b.liftPolicy)
}

func (b *batch) liftPolicy(ctx context.Context, pod string) error {
	return b.PatchPod(ctx, pod, fmt.Sprintf(`{"metadata":{"annotations":{%q:null}}}`, keepGateAnnotation))
}

// contend changes a pod without pause, so that the version that Kueue patches is stale.
// The policy refuses a patch that wins that race, so Kueue runs it again and again.
func (b *batch) contend(ctx context.Context, name string) error {
	if err := b.awaitEach(ctx, []string{name}, func(*evidence.Pod) bool { return true }); err != nil {
		return err
	}
	for touch, giveUp := 0, time.Now().Add(b.options.Timeout); time.Now().Before(giveUp); touch++ {
		var over bool
		b.View(func(suite *evidence.Suite) {
			pod := suite.Pod(name)
			over = pod == nil || ungated(pod) || pod.Admission().Reached() && evidence.Now().Since(pod.Admission().At) > contention
		})
		if over {
			break
		}
		if err := b.PatchPod(ctx, name, fmt.Sprintf(`{"metadata":{"annotations":{%q:"%d"}}}`, touchAnnotation, touch)); err != nil {
			return err
		}
	}
	return b.liftPolicy(ctx, name)
}
