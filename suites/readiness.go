package suites

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/startline/startline/checks"
	readinesschecks "github.com/startline/startline/checks/readiness"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/drive/readiness"
	"github.com/startline/startline/workloads"
)

// ReadinessSettings are the settings of the readiness suite.
type ReadinessSettings struct {
	// Controller and CRD are the files of node-readiness-controller.
	Controller, CRD string
	// Limit bounds the p95 of taint-removal.
	Limit time.Duration
	// Nodes, if given, makes one fleet of that size in place of the profile's.
	// Rules, if given, is the number in every fleet.
	Nodes, Rules int
}

var defaultReadiness = ReadinessSettings{Limit: time.Second}

const readinessLatency = "readiness.latency"

var readinessSuite = Suite{
	Name:    "readiness",
	Summary: "node-readiness-controller removes taints promptly, and its gauges are exact.",
	prepare: func(_ context.Context, s Settings) error {
		return errors.Join(s.Readiness.validate(), readinessOptions(s).Controller.Check())
	},
	drive: func(ctx context.Context, session *drive.Session, s Settings) error {
		if err := s.Readiness.validate(); err != nil {
			return err
		}
		return readiness.Run(ctx, session, readinessOptions(s))
	},
	rounds: func(ctx context.Context, session *drive.Session, s Settings) (drive.Round, error) {
		return readiness.Rounds(ctx, session, readinessOptions(s))
	},
	rubrics: []checks.Rubric{readinesschecks.Rubric},
	thresholds: []checks.Check{
		{ID: readinessLatency, Summary: "A taint is gone within 1 s of its conditions being met at p95, with 95% confidence."},
	},
	primary: workloads.MeasureTaintRemoval,
	flags: func(flags *flag.FlagSet, s *Settings) {
		r := &s.Readiness
		flags.StringVar(&r.Controller, "node-readiness-controller", r.Controller, "node-readiness-controller's `binary`, for the readiness suite")
		flags.StringVar(&r.CRD, "node-readiness-crd", r.CRD, "the `file` with its CustomResourceDefinition")
		flags.DurationVar(&r.Limit, "readiness-limit", r.Limit, "the limit of readiness.latency")
		flags.IntVar(&r.Nodes, "readiness-nodes", r.Nodes, "the Node objects of the readiness suite (default: 100 quick; 100, 1000 and 5000 full)")
		flags.IntVar(&r.Rules, "readiness-rules", r.Rules, "its rules (default: 6, and 20 from 1000 nodes)")
	},
}

func readinessOptions(s Settings) readiness.Options {
	r := s.Readiness
	options := readiness.Options{
		Controller: readiness.Controller{Binary: r.Controller, CRD: r.CRD},
		Latency:    workloads.Threshold{Name: readinessLatency, Measure: workloads.MeasureTaintRemoval, Quantile: 0.95, Max: workloads.Duration(r.Limit)},
	}
	counts := pick(s.Profile, []int{100}, []int{100, 1000, 5000})
	if r.Nodes != 0 {
		counts = []int{r.Nodes}
	}
	for _, nodes := range counts {
		rules := readiness.MinSize.Rules
		if nodes >= 1000 {
			rules = 20
		}
		options.Sizes = append(options.Sizes, readiness.Size{Nodes: nodes, Rules: cmp.Or(r.Rules, rules)})
	}
	return options
}

func (r ReadinessSettings) validate() error {
	var problems []error
	within := func(flag string, value, least, most int) {
		if value != 0 && (value < least || value > most) {
			problems = append(problems, fmt.Errorf("--%s is %d: expected %d to %d", flag, value, least, most))
		}
	}
	within("readiness-nodes", r.Nodes, readiness.MinSize.Nodes, readiness.MaxSize.Nodes)
	within("readiness-rules", r.Rules, readiness.MinSize.Rules, readiness.MaxSize.Rules)
	if r.Limit <= 0 {
		problems = append(problems, fmt.Errorf("--readiness-limit is %s: expected a time such as 1s", r.Limit))
	}
	return errors.Join(problems...)
}
