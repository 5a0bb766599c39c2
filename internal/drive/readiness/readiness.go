// Package readiness drives node-readiness-controller. It runs the user's build
// against generated rules and bare Node objects, and against one real node. In a
// shared cluster it only reads the controller that is installed there.
package readiness

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/dynamic"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
	"github.com/startline/startline/workloads"
)

// Options say what to run.
type Options struct {
	Controller Controller
	// Sizes has an entry for each generated fleet. Rounds use the first.
	Sizes   []Size
	Latency workloads.Threshold
}

// driver is what the cases of one session share.
type driver struct {
	*drive.Session
	nodes   typedcorev1.NodeInterface
	rules   dynamic.ResourceInterface
	metrics observe.Endpoint
}

func newDriver(session *drive.Session) (*driver, error) {
	client, err := dynamic.NewForConfig(session.Config)
	if err != nil {
		return nil, err
	}
	return &driver{
		Session: session, nodes: session.Client.CoreV1().Nodes(), rules: client.Resource(ruleResource),
		metrics: observe.Endpoint{Target: evidence.ReadinessController, Metrics: []string{evidence.RuleNodes, evidence.BlockedNodes}},
	}, nil
}

func (d *driver) declare(plan evidence.CasePlan) *fleet {
	id := d.AddCase(plan)
	return &fleet{driver: d, caseID: id, id: fmt.Sprintf("%s-%d", d.Namespace, id)}
}

func (s Size) plan(scenario string, thresholds ...workloads.Threshold) evidence.CasePlan {
	params := workloads.Params{"nodes": workloads.Int(s.Nodes), "rules": workloads.Int(s.Rules)}
	return evidence.CasePlan{Scenario: scenario, Spec: workloads.Case{Params: params}, Thresholds: thresholds, Unbound: true}
}

// hostFor returns where the user's build can run, or a [drive.Skip].
func hostFor(session *drive.Session, c Controller) (cluster.ProgramHost, error) {
	host, ok := session.Cluster.(cluster.ProgramHost)
	switch {
	case session.Info.Shared:
		return nil, drive.Skip(onlyReads + ": `run` without --node-readiness-controller judges the gauges of one that is installed")
	case c == Controller{}:
		return nil, drive.Skip("there is no controller to test: " + howToSupply)
	case !ok:
		return nil, drive.Skip("this cluster cannot run a program beside its API server")
	case session.Info.Simulated:
		return nil, drive.Skip("KWOK would take over the suite's own Node objects: leave out --simulated")
	}
	return host, nil
}

// Run drives the whole suite.
func Run(ctx context.Context, session *drive.Session, options Options) error {
	d, err := newDriver(session)
	if err != nil {
		return err
	}
	if d.Info.Shared && options.Controller == (Controller{}) {
		return d.readInstalled(ctx, options)
	}
	host, err := hostFor(session, options.Controller)
	if err != nil {
		return err
	}
	first := d.declare(evidence.CasePlan{Scenario: evidence.TaintedPod})
	// These are undone once the controller has stopped, and can put nothing back.
	d.Defer(func(ctx context.Context) error {
		return errors.Join(first.remove(ctx), first.restore(ctx, first.realNode()))
	})
	var generated []*fleet
	for _, size := range options.Sizes {
		f := d.declare(size.plan(evidence.GeneratedFleet, options.Latency))
		d.Defer(f.remove)
		generated = append(generated, f)
	}
	if err := d.start(ctx, host, options.Controller); err != nil {
		return err
	}
	if err := first.runRealNode(ctx); err != nil {
		return err
	}
	previous := first
	for i, f := range generated {
		if err := previous.remove(ctx); err != nil {
			return err
		}
		if err := f.runGenerated(ctx, options.Sizes[i]); err != nil {
			return err
		}
		previous = f
	}
	return nil
}

func (d *driver) readInstalled(ctx context.Context, options Options) error {
	if err := d.findInstalled(ctx); err != nil {
		return err
	}
	d.AddCase(evidence.CasePlan{Scenario: evidence.TaintedPod, Skipped: onlyReads})
	d.AddCase(evidence.CasePlan{Scenario: evidence.GeneratedFleet, Skipped: onlyReads, Thresholds: []workloads.Threshold{options.Latency}, Unbound: true})
	return d.declare(evidence.CasePlan{Scenario: evidence.InstalledFleet, Unbound: true}).runInstalled(ctx)
}

// Rounds sets up the taint removals that a comparison repeats.
func Rounds(ctx context.Context, session *drive.Session, options Options) (drive.Round, error) {
	host, err := hostFor(session, options.Controller)
	if err != nil {
		return nil, err
	}
	d, err := newDriver(session)
	if err != nil {
		return nil, err
	}
	f := d.declare(options.Sizes[0].plan(evidence.TaintRounds))
	d.Defer(f.remove)
	if err := d.start(ctx, host, options.Controller); err != nil {
		return nil, err
	}
	return f.rounds(ctx, options.Sizes[0])
}
