package readiness

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
)

// change is one write to a node.
type change func(context.Context) error

// rate is the releases a second that a fleet gets. The controller rewrites a
// rule's status, which lists its nodes, for each, so their cost grows with the fleet.
func (s Size) rate() float64 { return min(5, 1000/float64(s.Nodes)) }

// inTurn makes changes in an open loop: each when it is due, whatever became of the others.
func inTurn(ctx context.Context, rate float64, changes []change) error {
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for i, do := range changes {
		group.Go(func() error {
			if err := observe.Sleep(ctx, time.Until(start.Add(time.Duration(float64(i)/rate*float64(time.Second))))); err != nil {
				return err
			}
			return do(ctx)
		})
	}
	return group.Wait()
}

// runGenerated takes a generated fleet through releases, then other changes of
// its nodes, then the deletion of rules, with a scrape at rest after each.
func (f *fleet) runGenerated(ctx context.Context, size Size) error {
	p := generate(f.Seed, f.id, size)
	f.Logf("%d nodes and %d rules, %g releases a second", size.Nodes, size.Rules, size.rate())
	for _, step := range []func() error{
		func() error { return f.populate(ctx, p, size) },
		func() error { return f.release(ctx, size.rate(), p.timed) },
		func() error { return f.churn(ctx, 3*size.rate(), p) },
		func() error { return drive.Each(ctx, p.rulesOf(deleted, terminating), f.deleteRule) },
	} {
		if err := step(); err != nil {
			return err
		}
		if err := f.scrapeAtRest(ctx); err != nil {
			return err
		}
	}
	f.EndBatch()
	f.closed.Store(true)
	return nil
}

// populate opens a batch and creates the nodes, and then the rules, which the
// controller thus applies to all of them in one pass.
func (f *fleet) populate(ctx context.Context, p plan, size Size) error {
	if err := f.BeginBatch(ctx, size.rate()); err != nil {
		return err
	}
	ours := metav1.ListOptions{LabelSelector: fleetLabel + "=" + f.id}
	if err := f.watch(ours, ours); err != nil {
		return err
	}
	for _, node := range slices.Concat(p.nodes, p.joining) {
		f.created = append(f.created, node.Name)
	}
	if err := drive.Each(ctx, p.nodes, f.createNode); err != nil {
		return err
	}
	lingering := p.rulesOf(terminating)
	if err := drive.Each(ctx, p.rules, func(ctx context.Context, rule *evidence.Rule) error {
		if slices.Contains(lingering, rule) {
			return f.createRule(ctx, rule, linger)
		}
		return f.createRule(ctx, rule)
	}); err != nil {
		return err
	}
	return f.await(ctx, 0, func(seen *evidence.Fleet) bool {
		return len(seen.Rules) == len(p.rules) && len(seen.Nodes) == len(p.nodes)
	})
}

// release meets the conditions of some held nodes, and times their taints' removal.
func (f *fleet) release(ctx context.Context, rate float64, holdings []holding) error {
	var changes []change
	for _, h := range holdings {
		changes = append(changes, func(ctx context.Context) error {
			// A controller that has let go of a node too early gives nothing to time.
			var tainted bool
			f.view(func(seen *evidence.Fleet) { tainted = seen.Nodes[h.node] != nil && h.rule.Taints(seen.Nodes[h.node]) })
			if tainted {
				f.record(0, evidence.ReadinessRecord{Release: &evidence.Release{Node: h.node, Taint: evidence.TaintID(h.rule.Spec.Taint)}})
			}
			return f.setConditions(ctx, h, met)
		})
	}
	return inTurn(ctx, rate, changes)
}

// churn changes nodes in every way that a gauge should show, and scrapes right
// after each write, when the controller is at work on it.
func (f *fleet) churn(ctx context.Context, rate float64, p plan) error {
	f.Logf("relabelling, deleting and adding nodes")
	var changes []change
	for i := range perChange {
		for _, do := range []change{
			func(ctx context.Context) error { return f.relabel(ctx, move{p.leaving[i].node, "none"}) },
			func(ctx context.Context) error { return f.relabel(ctx, p.moving[i]) },
			func(ctx context.Context) error { return f.deleteNode(ctx, p.doomed[i].node) },
			func(ctx context.Context) error { return f.setConditions(ctx, p.forgetful[i], missing) },
			func(ctx context.Context) error { return f.setConditions(ctx, p.timed[i], unmet) },
			func(ctx context.Context) error { return f.createNode(ctx, p.joining[i]) },
		} {
			changes = append(changes, func(ctx context.Context) error {
				defer f.scrape(ctx, evidence.Changing)
				return do(ctx)
			})
		}
	}
	return inTurn(ctx, rate, changes)
}

// removalsPerRound is the size of a comparison's round.
const removalsPerRound = 20

// repeatable returns the timed nodes that their rule would hold again.
func (p *plan) repeatable() []holding {
	return slices.DeleteFunc(slices.Clone(p.timed), func(h holding) bool { return h.rule.Spec.EnforcementMode != evidence.Continuous })
}

// rounds releases the same nodes in each round, and has them held again after it.
func (f *fleet) rounds(ctx context.Context, size Size) (drive.Round, error) {
	p := generate(f.Seed, f.id, size)
	if err := f.populate(ctx, p, size); err != nil {
		return nil, err
	}
	if err := f.await(ctx, 0, settled); err != nil {
		return nil, err
	}
	f.EndBatch()
	holdings := p.repeatable()[:removalsPerRound]
	// A side's controller has finished before the other side's round begins.
	const quiet = 0.2
	setAll := func(ctx context.Context, to func(evidence.Requirement) conditionPatch) error {
		if err := drive.Each(ctx, holdings, func(ctx context.Context, h holding) error { return f.setConditions(ctx, h, to) }); err != nil {
			return err
		}
		return f.await(ctx, quiet, settled)
	}
	return func(ctx context.Context, warmUp bool) error {
		if err := f.BeginBatch(ctx, size.rate()); err != nil {
			return err
		}
		var err error
		if warmUp {
			err = setAll(ctx, met)
		} else if err = f.release(ctx, size.rate(), holdings); err == nil {
			err = f.await(ctx, quiet, settled)
		}
		if err != nil {
			return err
		}
		f.EndBatch()
		return setAll(ctx, unmet)
	}, nil
}
