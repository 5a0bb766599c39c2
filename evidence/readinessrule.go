package evidence

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Rule is one state of a NodeReadinessRule, as the watch showed it.
type Rule struct {
	At   Time     `json:"-"`
	Name string   `json:"name"`
	Spec RuleSpec `json:"spec"`
	// Observed says that the controller has gone through the nodes for this spec.
	Observed    bool `json:"observed,omitempty"`
	Terminating bool `json:"terminating,omitempty"`
	Deleted     bool `json:"deleted,omitempty"`

	selector labels.Selector
}

// RuleSpec is the spec of a NodeReadinessRule, in the API's own form.
type RuleSpec struct {
	NodeSelector    metav1.LabelSelector `json:"nodeSelector"`
	Conditions      []Requirement        `json:"conditions"`
	ConditionPolicy string               `json:"conditionPolicy,omitempty"`
	EnforcementMode string               `json:"enforcementMode"`
	Taint           corev1.Taint         `json:"taint"`
	DryRun          bool                 `json:"dryRun,omitempty"`
}

// The values of a rule's ConditionPolicy and EnforcementMode.
const (
	AllOf         = "allOf"
	AnyOf         = "anyOf"
	Continuous    = "continuous"
	BootstrapOnly = "bootstrap-only"
)

// Requirement is one condition of a rule.
type Requirement struct {
	Type           string                 `json:"type"`
	RequiredStatus corev1.ConditionStatus `json:"requiredStatus"`
	DefaultStatus  corev1.ConditionStatus `json:"defaultStatus,omitempty"`
}

// MetBy takes a condition that the node lacks to have the default status, or else Unknown.
func (r Requirement) MetBy(node *NodeState) bool {
	return cmp.Or(node.Conditions[r.Type], r.DefaultStatus, corev1.ConditionUnknown) == r.RequiredStatus
}

// TaintID writes what identifies a taint: its value plays no part.
func TaintID(taint corev1.Taint) string { return taint.Key + ":" + string(taint.Effect) }

// Selects reports whether the node exists and has the labels that the rule asks for.
func (r *Rule) Selects(node *NodeState) bool {
	if r.selector == nil {
		var err error
		if r.selector, err = metav1.LabelSelectorAsSelector(&r.Spec.NodeSelector); err != nil {
			r.selector = labels.Nothing()
		}
	}
	return node != nil && !node.Deleted && r.selector.Matches(labels.Set(node.Labels))
}

// Taints reports whether the node has the rule's taint, selected or not.
func (r *Rule) Taints(node *NodeState) bool {
	return !node.Deleted && slices.Contains(node.Taints, TaintID(r.Spec.Taint))
}

// MetBy reports whether the node's conditions satisfy the rule.
func (r *Rule) MetBy(node *NodeState) bool {
	if r.Spec.ConditionPolicy == AnyOf {
		return slices.ContainsFunc(r.Spec.Conditions, func(c Requirement) bool { return c.MetBy(node) })
	}
	return !slices.ContainsFunc(r.Spec.Conditions, func(c Requirement) bool { return !c.MetBy(node) })
}

// Blocks reports whether the rule gives a reason for its taint to be on the node.
func (r *Rule) Blocks(node *NodeState) bool {
	return !r.Spec.DryRun && !r.Terminating && !r.Deleted && r.Selects(node) && !r.MetBy(node)
}
