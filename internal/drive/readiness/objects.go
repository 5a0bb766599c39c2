package readiness

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
)

var ruleResource = schema.GroupVersionResource{Group: "readiness.node.x-k8s.io", Version: "v1alpha1", Resource: "nodereadinessrules"}

const (
	// taintPrefix begins the key of every rule's taint: the API allows no other.
	taintPrefix = "readiness.k8s.io/"
	// linger is a finalizer that keeps a deleted rule terminating.
	linger = "startline.dev/linger"
)

// ruleObject is as much of a NodeReadinessRule as the suite writes or reads.
type ruleObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              evidence.RuleSpec `json:"spec"`
	Status            struct {
		ObservedGeneration int64 `json:"observedGeneration"`
	} `json:"status,omitzero"`
}

// persist repeats a request as [drive.Persist] does. An object that is already
// there, or already gone, is what an earlier try left.
func persist(ctx context.Context, request func() error) error {
	return drive.Persist(ctx, func() error {
		if err := request(); !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
}

func (f *fleet) createRule(ctx context.Context, rule *evidence.Rule, finalizers ...string) error {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&ruleObject{
		TypeMeta:   metav1.TypeMeta{APIVersion: ruleResource.GroupVersion().String(), Kind: "NodeReadinessRule"},
		ObjectMeta: metav1.ObjectMeta{Name: rule.Name, Labels: labels.Merge(f.Labels(), labels.Set{fleetLabel: f.id}), Finalizers: finalizers},
		Spec:       rule.Spec,
	})
	if err != nil {
		return err
	}
	// A CRD of another release must refuse a field that it lacks, not drop it.
	options := metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}
	if err := persist(ctx, func() error {
		_, err := f.rules.Create(ctx, &unstructured.Unstructured{Object: object}, options)
		return err
	}); err != nil {
		return fmt.Errorf("creating rule %s: %w", rule.Name, err)
	}
	return nil
}

func (f *fleet) deleteRule(ctx context.Context, rule *evidence.Rule) error {
	return persist(ctx, func() error { return f.rules.Delete(ctx, rule.Name, metav1.DeleteOptions{}) })
}

// bareNode builds a Node that no kubelet stands behind. It has no room and is
// already marked unreachable, so no pod or DaemonSet comes to it, and the node
// lifecycle controller has nothing to change when it misses the heartbeats. Nor
// does it count towards the health of the real nodes' zone.
func (f *fleet) bareNode(state *evidence.NodeState) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: state.Name, Labels: labels.Merge(f.Labels(), state.Labels)},
		// Not NoExecute too: the lifecycle controller would take that off every new node
		// at once, and the controller under test would still be busy with that when timed.
		Spec:   corev1.NodeSpec{Taints: []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}}},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}},
	}
	node.Labels["node.kubernetes.io/exclude-disruption"] = ""
	for _, taint := range state.Taints {
		key, effect, _ := strings.Cut(taint, ":")
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffect(effect)})
	}
	for _, name := range slices.Sorted(maps.Keys(state.Conditions)) {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: corev1.NodeConditionType(name), Status: state.Conditions[name]})
	}
	return node
}

func (f *fleet) createNode(ctx context.Context, state *evidence.NodeState) error {
	if err := persist(ctx, func() error {
		_, err := f.nodes.Create(ctx, f.bareNode(state), metav1.CreateOptions{})
		return err
	}); err != nil {
		return fmt.Errorf("creating node %s: %w", state.Name, err)
	}
	return nil
}

func (f *fleet) deleteNode(ctx context.Context, name string) error {
	return persist(ctx, func() error { return f.nodes.Delete(ctx, name, metav1.DeleteOptions{}) })
}

func (f *fleet) patchNode(ctx context.Context, name string, patch []byte, subresources ...string) error {
	return persist(ctx, func() error {
		_, err := f.nodes.Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, subresources...)
		return err
	})
}

func (f *fleet) relabel(ctx context.Context, m move) error {
	return f.patchNode(ctx, m.node, fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, poolLabel, m.pool))
}

// conditionPatch is one condition in a strategic merge patch.
type conditionPatch struct {
	Type      string                 `json:"type"`
	Status    corev1.ConditionStatus `json:"status,omitempty"`
	Directive string                 `json:"$patch,omitempty"`
}

func met(r evidence.Requirement) conditionPatch {
	return conditionPatch{Type: r.Type, Status: r.RequiredStatus}
}

func unmet(r evidence.Requirement) conditionPatch {
	return conditionPatch{Type: r.Type, Status: statuses[(slices.Index(statuses, r.RequiredStatus)+1)%len(statuses)]}
}

func missing(r evidence.Requirement) conditionPatch {
	return conditionPatch{Type: r.Type, Directive: "delete"}
}

// setConditions makes each condition of a rule met, unmet or missing on a node, in one write.
func (f *fleet) setConditions(ctx context.Context, h holding, to func(evidence.Requirement) conditionPatch) error {
	var conditions []conditionPatch
	for _, requirement := range h.rule.Spec.Conditions {
		conditions = append(conditions, to(requirement))
	}
	list, err := json.Marshal(conditions)
	if err != nil {
		return err
	}
	return f.patchNode(ctx, h.node, fmt.Appendf(nil, `{"status":{"conditions":%s}}`, list), "status")
}

// restore takes a rule's taint and conditions off a real node.
func (f *fleet) restore(ctx context.Context, h holding) error {
	if err := f.setConditions(ctx, h, missing); err != nil {
		return err
	}
	return persist(ctx, func() error {
		return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			node, err := f.nodes.Get(ctx, h.node, metav1.GetOptions{})
			if err != nil {
				return err
			}
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&h.rule.Spec.Taint) })
			_, err = f.nodes.Update(ctx, node, metav1.UpdateOptions{})
			return err
		})
	})
}

// remove deletes the fleet's bare nodes and its rules, whether or not the
// controller still runs. The nodes go first, which leaves it no taints to clear.
func (f *fleet) remove(ctx context.Context) error {
	f.closed.Store(true)
	ours := metav1.ListOptions{LabelSelector: fleetLabel + "=" + f.id}
	if err := drive.Each(ctx, f.created, f.deleteNode); err != nil {
		return fmt.Errorf("deleting nodes: %w", err)
	}
	f.created = nil
	if err := persist(ctx, func() error {
		if err := f.rules.DeleteCollection(ctx, metav1.DeleteOptions{}, ours); err != nil {
			return err
		}
		left, err := f.rules.List(ctx, ours)
		if err != nil {
			return err
		}
		return drive.Each(ctx, left.Items, func(ctx context.Context, rule unstructured.Unstructured) error {
			return persist(ctx, func() error {
				_, err := f.rules.Patch(ctx, rule.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
				return err
			})
		})
	}); err != nil {
		return fmt.Errorf("deleting rules: %w", err)
	}
	return nil
}
