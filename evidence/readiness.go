package evidence

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// ReadinessController names node-readiness-controller as a [Component] and a [Target].
const ReadinessController = "node-readiness-controller"

// The gauges of node-readiness-controller.
const (
	RuleNodes    = "node_readiness_rule_nodes"
	BlockedNodes = "node_readiness_blocked_nodes"
)

// The scenarios of the readiness suite's cases.
const (
	// GeneratedFleet is rules and bare Node objects that come from the seed.
	GeneratedFleet = "fleet"
	// InstalledFleet is a shared cluster's own rules and nodes, which are only read.
	InstalledFleet = "installed"
	// TaintRounds only times removals, for a comparison.
	TaintRounds = "rounds"
	// TaintedPod is a pod that waits for a real node's taint to go.
	TaintedPod = "real-node"
)

// The stages at which node-readiness-controller is scraped.
const (
	AtRest   Stage = "rest"     // the harness changes nothing, and the controller has nothing left to do
	Changing Stage = "changing" // nodes may change at any time
)

// CacheLag is how far, in seconds, the controller's view of the nodes and rules
// may trail our watch.
const CacheLag = 0.5

// ReadinessRecord is a record of the readiness suite. One of its pointers is set.
type ReadinessRecord struct {
	Case    int        `json:"case"`
	Node    *NodeState `json:"node,omitempty"`
	Rule    *Rule      `json:"rule,omitempty"`
	Release *Release   `json:"release,omitempty"`
	Scrape  *Scrape    `json:"scrape,omitempty"`
}

// NodeState is what a rule can see of a node, as the watch showed it.
type NodeState struct {
	At         Time                              `json:"-"`
	Name       string                            `json:"name"`
	Labels     map[string]string                 `json:"labels,omitempty"`
	Conditions map[string]corev1.ConditionStatus `json:"conditions,omitempty"`
	// Taints are like "key:NoSchedule".
	Taints  []string `json:"taints,omitempty"`
	Deleted bool     `json:"deleted,omitempty"`
	Late    bool     `json:"late,omitempty"`
	// Before is the node's previous state, or nil.
	Before *NodeState `json:"-"`
}

// Same reports whether no rule could tell two states of a node apart.
func (n *NodeState) Same(other *NodeState) bool {
	return other != nil && n.Deleted == other.Deleted && slices.Equal(n.Taints, other.Taints) &&
		maps.Equal(n.Labels, other.Labels) && maps.Equal(n.Conditions, other.Conditions)
}

// Release is a write of the conditions that should take a taint off a node.
type Release struct {
	Node  string `json:"node"`
	Taint string `json:"taint"`
	// Sent is copied from the record, and Removed is when the watch showed the taint gone.
	Sent    Time      `json:"-"`
	Removed Milestone `json:"-"`
	Batch   *Batch    `json:"-"`
}

// Readiness is what a suite saw of node-readiness-controller, by the ID of the case.
type Readiness map[int]*Fleet

// Fleet is the nodes and the rules of one case.
type Fleet struct {
	// Changes are the states of all nodes in the watch's order, and Nodes the last of each.
	Changes []*NodeState
	Nodes   map[string]*NodeState
	// Rules has the states of each rule, in order.
	Rules    map[string][]*Rule
	Releases []*Release
	Scrapes  []*Scrape
	// Changed is when a node or a rule last changed.
	Changed Time

	// awaited are, by node, the releases whose taint is still there.
	awaited map[string]*Release
}

// Fleet returns the case's nodes and rules, of which there may be none.
func (c *Case) Fleet() *Fleet {
	if fleet := c.Suite.Readiness[c.ID]; fleet != nil {
		return fleet
	}
	return &Fleet{}
}

// LastRules returns the last state of each rule, deleted ones too, in order of name.
func (f *Fleet) LastRules() []*Rule {
	var rules []*Rule
	for _, name := range slices.Sorted(maps.Keys(f.Rules)) {
		rules = append(rules, f.Rules[name][len(f.Rules[name])-1])
	}
	return rules
}

func (s *Suite) applyReadiness(at Time, record *ReadinessRecord) error {
	if record.Case < 1 || record.Case > len(s.Cases) {
		return fmt.Errorf("the record is of case %d, which was not declared", record.Case)
	}
	if len(s.Batches) == 0 {
		return errors.New("the record comes before any batch")
	}
	if s.Readiness == nil {
		s.Readiness = Readiness{}
	}
	fleet := s.Readiness[record.Case]
	if fleet == nil {
		fleet = &Fleet{Nodes: map[string]*NodeState{}, Rules: map[string][]*Rule{}, awaited: map[string]*Release{}}
		s.Readiness[record.Case] = fleet
	}
	switch {
	case record.Node != nil:
		record.Node.At, fleet.Changed = at, max(fleet.Changed, at)
		fleet.observe(record.Node)
	case record.Rule != nil:
		record.Rule.At, fleet.Changed = at, max(fleet.Changed, at)
		fleet.Rules[record.Rule.Name] = append(fleet.Rules[record.Rule.Name], record.Rule)
	case record.Release != nil:
		record.Release.Sent, record.Release.Batch = at, s.Batches[len(s.Batches)-1]
		fleet.Releases, fleet.awaited[record.Release.Node] = append(fleet.Releases, record.Release), record.Release
	case record.Scrape != nil:
		record.Scrape.At = at
		fleet.Scrapes = append(fleet.Scrapes, record.Scrape)
	default:
		return errUnknownRecord
	}
	return nil
}

func (f *Fleet) observe(node *NodeState) {
	node.Before, f.Nodes[node.Name] = f.Nodes[node.Name], node
	f.Changes = append(f.Changes, node)
	if release := f.awaited[node.Name]; release != nil && !node.Deleted && !slices.Contains(node.Taints, release.Taint) {
		release.Removed = Milestone{At: node.At, Late: node.Late}
		delete(f.awaited, node.Name)
	}
}
