package readiness

import (
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/startline/startline/evidence"
)

// Size is how many nodes and rules a generated fleet has.
type Size struct{ Nodes, Rules int }

// The bounds of a Size. The least has room for every kind of rule and of change.
var (
	MinSize = Size{Nodes: 100, Rules: kinds}
	MaxSize = Size{Nodes: 5000, Rules: 100}
)

// The kinds of rule. Rules take them in turn.
const (
	allOf = iota
	bootstrapOnly
	anyOf
	dryRun
	deleted
	terminating
	kinds
)

const (
	// timedNodes are enough to bound a p95.
	timedNodes = 60
	// perChange is the number of nodes that undergo each kind of change.
	perChange = 4
	// maxPools makes further rules share the nodes of the first.
	maxPools = 10
)

const (
	fleetLabel       = "startline.dev/fleet"
	poolLabel        = "startline.dev/pool"
	zoneLabel        = "startline.dev/zone"
	acceleratorLabel = "startline.dev/accelerator"
)

// requirements has each status as the required one, since a missing condition meets Unknown.
var requirements = []evidence.Requirement{
	{Type: "NetworkReady", RequiredStatus: corev1.ConditionTrue},
	{Type: "StorageReady", RequiredStatus: corev1.ConditionTrue},
	{Type: "DriverReady", RequiredStatus: corev1.ConditionTrue},
	{Type: "KernelDeadlock", RequiredStatus: corev1.ConditionFalse},
	{Type: "Maintenance", RequiredStatus: corev1.ConditionUnknown},
}

var (
	statuses = []corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionFalse, corev1.ConditionUnknown}
	effects  = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	zones    = []string{"a", "b", "c"}
)

// holding is a node and a rule that blocks it.
type holding struct {
	node string
	rule *evidence.Rule
}

// move is a node and its new pool.
type move struct{ node, pool string }

// plan is a generated fleet, and what is to happen to it. No node is in two of
// its changes at once, so the outcome does not depend on who wins a race.
type plan struct {
	rules []*evidence.Rule
	// nodes register with the taints of the rules that block them, as a kubelet does.
	nodes []*evidence.NodeState
	// timed are released first. Some of them then relapse.
	timed []holding
	// leaving are relabelled out of every selector, and doomed are deleted.
	leaving, doomed []holding
	// forgetful lose their rule's conditions.
	forgetful []holding
	moving    []move
	// joining come later, with no taint.
	joining []*evidence.NodeState
}

type generator struct {
	*rand.Rand
	plan
	// id is in the name and the labels of every node and rule.
	id    string
	pools int
	drawn int
}

func generate(seed uint64, id string, size Size) plan {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, uint64(size.Nodes))), id: id, pools: min(size.Rules, maxPools)}
	for i := range size.Rules {
		g.rules = append(g.rules, g.rule(i))
	}
	lasting := g.rulesOf(allOf, bootstrapOnly, anyOf)
	g.timed = g.hold(timedNodes, lasting)
	g.leaving, g.doomed, g.forgetful = g.hold(perChange, lasting), g.hold(perChange, lasting), g.hold(perChange, lasting)
	// Deleting a rule must have taints to remove.
	g.hold(perChange, g.rulesOf(deleted, terminating))
	for range perChange {
		g.moving = append(g.moving, move{g.register(g.node(nil)).Name, pool(g.IntN(g.pools))})
	}
	for len(g.nodes) < size.Nodes {
		g.register(g.node(nil))
	}
	for i := range perChange {
		g.joining = append(g.joining, g.node(lasting[i%len(lasting)]))
	}
	return g.plan
}

func (p *plan) rulesOf(wanted ...int) []*evidence.Rule {
	var rules []*evidence.Rule
	for i, rule := range p.rules {
		if slices.Contains(wanted, i%kinds) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func choose[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

func pool(i int) string { return fmt.Sprint("p", i) }

func (g *generator) rule(i int) *evidence.Rule {
	name := fmt.Sprintf("%s-rule-%d", g.id, i)
	spec := evidence.RuleSpec{
		NodeSelector: g.selector(i), EnforcementMode: evidence.Continuous, DryRun: i%kinds == dryRun,
		Taint: corev1.Taint{Key: taintPrefix + name, Effect: choose(g, effects)},
	}
	count := 1 + g.IntN(3)
	switch i % kinds {
	case allOf:
		count = 3
	case anyOf:
		spec.ConditionPolicy, count = evidence.AnyOf, max(count, 2)
	case bootstrapOnly:
		spec.EnforcementMode = evidence.BootstrapOnly
	case deleted:
		spec.ConditionPolicy = evidence.AllOf
	}
	for n, pick := range g.Perm(len(requirements))[:count] {
		condition := requirements[pick]
		// The API allows a bootstrap-only rule no default.
		if n%2 == 1 && spec.EnforcementMode == evidence.Continuous {
			condition.DefaultStatus = choose(g, statuses[:2])
		}
		spec.Conditions = append(spec.Conditions, condition)
	}
	return &evidence.Rule{Name: name, Spec: spec}
}

// selector takes in the next rule's pool for every other rule, so that rules overlap.
func (g *generator) selector(i int) metav1.LabelSelector {
	selector := metav1.LabelSelector{MatchLabels: map[string]string{fleetLabel: g.id}}
	require := func(key string, operator metav1.LabelSelectorOperator, values ...string) {
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: values})
	}
	if i%2 == 0 {
		selector.MatchLabels[poolLabel] = pool(i % g.pools)
	} else {
		require(poolLabel, metav1.LabelSelectorOpIn, pool(i%g.pools), pool((i+1)%g.pools))
	}
	switch g.IntN(4) {
	case 0:
		require(zoneLabel, metav1.LabelSelectorOpNotIn, choose(g, zones))
	case 1:
		require(acceleratorLabel, metav1.LabelSelectorOpExists)
	case 2:
		require(acceleratorLabel, metav1.LabelSelectorOpDoesNotExist)
	}
	return selector
}

// node draws a node, until it is one that a rule blocks if one is given.
func (g *generator) node(blocker *evidence.Rule) *evidence.NodeState {
	g.drawn++
	for {
		node := &evidence.NodeState{
			Name:       fmt.Sprintf("%s-node-%d", g.id, g.drawn),
			Labels:     labels.Set{fleetLabel: g.id, poolLabel: pool(g.IntN(g.pools)), zoneLabel: choose(g, zones)},
			Conditions: map[string]corev1.ConditionStatus{},
		}
		if g.IntN(2) == 0 {
			node.Labels[acceleratorLabel] = "gpu"
		}
		for _, condition := range requirements {
			// A quarter of the conditions are missing.
			if draw := g.IntN(4); draw < 2 {
				node.Conditions[condition.Type] = condition.RequiredStatus
			} else if draw == 2 {
				node.Conditions[condition.Type] = choose(g, statuses)
			}
		}
		if blocker == nil || blocker.Blocks(node) {
			return node
		}
	}
}

func (g *generator) register(node *evidence.NodeState) *evidence.NodeState {
	for _, rule := range g.rules {
		if taint := rule.Spec.Taint; rule.Blocks(node) {
			node.Taints = append(node.Taints, evidence.TaintID(taint))
		} else if rule.Selects(node) && g.IntN(8) == 0 {
			// With another effect, the rule's key holds nothing.
			taint.Effect = effects[(slices.Index(effects, taint.Effect)+1)%len(effects)]
			node.Taints = append(node.Taints, evidence.TaintID(taint))
		}
	}
	g.nodes = append(g.nodes, node)
	return node
}

// hold adds nodes that some rules, in turn, block.
func (g *generator) hold(count int, rules []*evidence.Rule) []holding {
	var holdings []holding
	for i := range count {
		rule := rules[i%len(rules)]
		holdings = append(holdings, holding{g.register(g.node(rule)).Name, rule})
	}
	return holdings
}
