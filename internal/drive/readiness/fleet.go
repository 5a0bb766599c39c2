package readiness

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
)

// fleet is the nodes and the rules of one case, as it runs.
type fleet struct {
	*driver
	// id is the value of fleetLabel on its objects.
	id     string
	caseID int
	// created are the bare nodes that may exist.
	created []string
	// closed says that what the watches show from now on is clean-up.
	closed atomic.Bool
}

func (f *fleet) record(at evidence.Time, record evidence.ReadinessRecord) {
	if !f.closed.Load() {
		record.Case = f.caseID
		f.Record(evidence.Record{At: at, Readiness: &record})
	}
}

// view calls read with the fleet's evidence so far.
func (f *fleet) view(read func(*evidence.Fleet)) {
	f.View(func(suite *evidence.Suite) { read(suite.Cases[f.caseID-1].Fleet()) })
}

// watch records each change of some nodes and rules that a gauge could show.
func (f *fleet) watch(nodes, rules metav1.ListOptions) error {
	lastNodes, lastRules := map[string]*evidence.NodeState{}, map[string]evidence.Rule{}
	if err := drive.Follow(f.Session, f.nodes, observe.Watch{Selectors: nodes, Changed: func(change observe.Change) {
		if state := nodeState(change); !state.Same(lastNodes[change.Name]) {
			lastNodes[change.Name] = state
			f.record(change.At, evidence.ReadinessRecord{Node: state})
		}
	}}); err != nil {
		return fmt.Errorf("watching nodes: %w", err)
	}
	if err := drive.Follow(f.Session, f.rules, observe.Watch{Selectors: rules, Changed: func(change observe.Change) {
		if state := ruleState(change, lastRules[change.Name]); !reflect.DeepEqual(state, lastRules[change.Name]) {
			lastRules[change.Name] = state
			f.record(change.At, evidence.ReadinessRecord{Rule: &state})
		}
	}}); err != nil {
		return fmt.Errorf("watching rules: %w", err)
	}
	return nil
}

func nodeState(change observe.Change) *evidence.NodeState {
	state := &evidence.NodeState{Name: change.Name, Deleted: change.Deleted, Late: change.Late}
	node, ok := change.Object.(*corev1.Node)
	if !ok || change.Deleted {
		return state
	}
	state.Labels, state.Conditions = node.Labels, map[string]corev1.ConditionStatus{}
	for _, condition := range node.Status.Conditions {
		state.Conditions[string(condition.Type)] = condition.Status
	}
	for _, taint := range node.Spec.Taints {
		if strings.HasPrefix(taint.Key, taintPrefix) {
			state.Taints = append(state.Taints, evidence.TaintID(taint))
		}
	}
	return state
}

func ruleState(change observe.Change, last evidence.Rule) evidence.Rule {
	var object ruleObject
	raw, ok := change.Object.(*unstructured.Unstructured)
	if !ok || change.Deleted || runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, &object) != nil {
		last.Name, last.Deleted = change.Name, change.Deleted
		return last
	}
	return evidence.Rule{
		Name: change.Name, Spec: object.Spec,
		Observed: object.Status.ObservedGeneration == object.Generation, Terminating: object.DeletionTimestamp != nil,
	}
}

const (
	// patience is how long a controller that has work left may change nothing.
	patience  = 15 * time.Second
	pollPause = 25 * time.Millisecond
)

// await waits until done holds and nothing has changed for some seconds, or
// until nothing has changed for too long. What is left undone is for the checks.
func (f *fleet) await(ctx context.Context, quiet float64, done func(*evidence.Fleet) bool) error {
	began := evidence.Now()
	for {
		var over bool
		f.view(func(seen *evidence.Fleet) {
			still := evidence.Now().Since(max(seen.Changed, began))
			over = still > patience.Seconds()*max(1, float64(len(seen.Nodes))/1000) || still >= quiet && done(seen)
		})
		if over {
			return nil
		}
		if err := observe.Sleep(ctx, pollPause); err != nil {
			return err
		}
	}
}

// settled reports whether the controller has nothing left to do for the nodes
// that its rules select.
func settled(seen *evidence.Fleet) bool {
	return !slices.ContainsFunc(seen.LastRules(), func(rule *evidence.Rule) bool {
		if !rule.Observed && !rule.Terminating && !rule.Deleted {
			return true
		}
		for _, node := range seen.Nodes {
			if !rule.Selects(node) {
				continue
			}
			// A bootstrap-only rule does not taint a node again.
			if blocks := rule.Blocks(node); blocks != rule.Taints(node) && (!blocks || rule.Spec.EnforcementMode == evidence.Continuous) {
				return true
			}
		}
		return false
	})
}

func (f *fleet) scrape(ctx context.Context, stage evidence.Stage) {
	if scrape := f.metrics.Scrape(ctx, stage); ctx.Err() == nil {
		f.record(scrape.At, evidence.ReadinessRecord{Scrape: scrape})
	}
}

// scrapeAtRest takes a scrape that no change comes near, so that it has one right answer.
func (f *fleet) scrapeAtRest(ctx context.Context) error {
	if err := f.await(ctx, evidence.CacheLag, settled); err != nil {
		return err
	}
	f.scrape(ctx, evidence.AtRest)
	return observe.Sleep(ctx, time.Duration(checks.MaxTolerance*float64(time.Second)))
}
