package readiness

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
)

const (
	// startPatience covers the scheduler's longest back-off, and a start.
	startPatience = time.Minute
	// schedulerLag is the seconds that the scheduler gets to learn of the taint.
	schedulerLag = 0.1
)

// realNode returns a real node and a rule that selects only it.
func (f *fleet) realNode() holding {
	node := f.Info.Nodes[0]
	return holding{node, &evidence.Rule{Name: f.id, Spec: evidence.RuleSpec{
		NodeSelector:    metav1.LabelSelector{MatchLabels: labels.Set{corev1.LabelHostname: node}},
		Conditions:      []evidence.Requirement{{Type: "startline.dev/Ready", RequiredStatus: corev1.ConditionTrue}},
		EnforcementMode: evidence.Continuous,
		Taint:           corev1.Taint{Key: taintPrefix + f.id, Effect: corev1.TaintEffectNoSchedule},
	}}}
}

// runRealNode has the controller taint a real node, and a pod wait for it.
func (f *fleet) runRealNode(ctx context.Context) error {
	h := f.realNode()
	f.Logf("a pod waits for the taint of %s", h.node)
	if err := f.BeginBatch(ctx, 0); err != nil {
		return err
	}
	if err := f.watch(metav1.ListOptions{FieldSelector: "metadata.name=" + h.node}, metav1.ListOptions{LabelSelector: fleetLabel + "=" + f.id}); err != nil {
		return err
	}
	if err := f.createRule(ctx, h.rule); err != nil {
		return err
	}
	var tainted bool
	if err := f.await(ctx, schedulerLag, func(seen *evidence.Fleet) bool {
		tainted = seen.Nodes[h.node] != nil && h.rule.Taints(seen.Nodes[h.node])
		return tainted
	}); err != nil {
		return err
	}
	if tainted {
		if err := f.runPod(ctx, h); err != nil {
			return err
		}
	}
	f.EndBatch()
	return nil
}

func (f *fleet) runPod(ctx context.Context, h holding) error {
	pod := f.PlainPod()
	pod.Spec.NodeSelector = labels.Merge(pod.Spec.NodeSelector, h.rule.Spec.NodeSelector.MatchLabels)
	names, err := f.Launch(ctx, slices.Values([]drive.Launch{{Pod: pod, Case: f.caseID, Role: "waiting"}}))
	if err != nil {
		return err
	}
	if _, err := f.WaitPods(ctx, names, patience, func(pod *evidence.Pod) bool {
		return pod.Bound.Reached() || pod.State.Reason == corev1.PodReasonUnschedulable
	}); err != nil {
		return err
	}
	if err := f.release(ctx, 1, []holding{h}); err != nil {
		return err
	}
	_, err = f.WaitPods(ctx, names, startPatience, func(pod *evidence.Pod) bool { return pod.Started.Reached() && pod.Ready.Reached() })
	return err
}
