// Package suites is startline's catalogue of suites, and runs them: as Go tests
// with [Test] and [Features], or in a program with a [Runner].
package suites

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/judge"
	"github.com/startline/startline/workloads"
)

// Suite is some workloads and the checks that judge them.
type Suite struct {
	Name, Summary string

	scenarios func(Settings) []workloads.Scenario
	attention drive.Attention
	// asMeasured says that no check of the suite derives a tolerance from waits for the CPU.
	asMeasured bool
	// drive does what no scenario can say, after the scenarios.
	drive func(context.Context, *drive.Session, Settings) error
	// prepare builds or finds what drive needs, before any cluster starts.
	prepare func(context.Context, Settings) error
	// rounds sets up the load that a comparison repeats.
	rounds func(context.Context, *drive.Session, Settings) (drive.Round, error)
	// stagger, if set, has the two rounds of a pair run at once, this far apart.
	stagger func(Settings) time.Duration
	// roundsSuffice says that the rounds give all the suite's verdicts too.
	roundsSuffice bool

	rubrics []checks.Rubric
	// borrowed are parts of other suites' rubrics.
	borrowed []checks.Rubric
	// thresholds documents the checks that the suite's own thresholds make.
	thresholds []checks.Check
	primary    workloads.Measure
	flags      func(*flag.FlagSet, *Settings)

	// named says that the user asked for it, and custom that it is not in the catalogue.
	named, custom bool
	own           []checks.Check
}

// All returns the catalogue, in the order in which it runs. Probes come first,
// while the kubelet is young. The suite with the most pods comes last, since the
// last pods go with the cluster at no cost.
func All() []Suite {
	return []Suite{
		probesSuite,
		sliSuite,
		gatesSuite,
		readinessSuite,
		restartSuite,
		prioritySuite,
		sloSuite,
	}
}

// Named returns suites of the catalogue, or all of it for no names. A suite that
// was asked for by name may not be skipped.
func Named(names ...string) ([]Suite, error) {
	all := All()
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(all, func(suite Suite) bool { return strings.EqualFold(suite.Name, name) })
		if i < 0 {
			return nil, fmt.Errorf("there is no suite %q: the suites are %s, and a scenario file goes after -f", name, namesOf(all))
		}
		all[i].named = true
	}
	return slices.DeleteFunc(all, func(suite Suite) bool { return !suite.named }), nil
}

func namesOf(suites []Suite) string {
	var names []string
	for _, suite := range suites {
		names = append(names, suite.Name)
	}
	return strings.Join(names, ", ")
}

// FromScenario makes a suite of a scenario. Its cases are held to its thresholds,
// to every built-in check that applies to them, and to any checks of the caller's.
func FromScenario(scenario workloads.Scenario, own ...checks.Check) Suite {
	suite := Suite{
		Name: scenario.Name, named: true, custom: true, own: own, primary: workloads.MeasureStartup,
		scenarios: func(Settings) []workloads.Scenario { return []workloads.Scenario{scenario} },
		rubrics:   append(scenarioRubrics(), checks.Rubric{Checks: own}),
	}
	if scenario.Template == nil {
		suite.attention = drive.Attention{Histograms: true, Probes: true, Crashes: true}
	} else {
		suite.primary = workloads.MeasureReady
	}
	suite.rounds, suite.roundsSuffice = scenarioRounds(suite.attention, func(Settings) workloads.Scenario { return scenario }), true
	return suite
}

// scenarioRubrics are those of all the suites that are written as scenarios.
func scenarioRubrics() []checks.Rubric {
	var rubrics []checks.Rubric
	for _, suite := range All() {
		if suite.scenarios != nil {
			rubrics = append(rubrics, suite.rubrics...)
		}
	}
	return rubrics
}

// Load makes a suite of each scenario, or each workload, in a file.
func Load(path string) ([]Suite, error) {
	scenarios, err := workloads.Load(path)
	var suites []Suite
	for _, scenario := range scenarios {
		suites = append(suites, FromScenario(scenario))
	}
	return suites, err
}

// Scenarios returns the suite's scenarios. A controller's suite has none.
func (s Suite) Scenarios(settings Settings) []workloads.Scenario {
	if s.scenarios == nil {
		return nil
	}
	return s.scenarios(settings)
}

// Checks returns the suite's checks, but for those of a user's thresholds.
func (s Suite) Checks() []checks.Check {
	var all []checks.Check
	for _, rubric := range s.standard().Rubrics {
		all = append(all, rubric.Checks...)
	}
	return append(all, s.thresholds...)
}

func (s Suite) standard() judge.Standard {
	return judge.Standard{Rubrics: slices.Concat([]checks.Rubric{checks.Pods}, s.borrowed, s.rubrics), Primary: s.primary}
}

func (s Suite) start() evidence.SuiteStart {
	start := evidence.SuiteStart{Name: s.Name, Named: s.named, Custom: s.custom}
	for _, check := range s.own {
		start.Checks = append(start.Checks, check.ID)
	}
	return start
}

// run drives the suite's workloads. It is skipped if none of them can run.
func (s Suite) run(ctx context.Context, session *drive.Session, settings Settings) error {
	var lack string
	var ran bool
	for _, spec := range s.Scenarios(settings) {
		scenario := session.Declare(spec, s.attention)
		if runnable, why := scenario.Runnable(); !runnable {
			lack = why
			continue
		}
		ran = true
		if err := scenario.Run(ctx); err != nil {
			return err
		}
	}
	switch {
	case !ran && lack != "":
		return drive.Skip(lack)
	case s.drive != nil:
		return s.drive(ctx, session, settings)
	}
	return nil
}

// scenarioRounds makes each round one run of a scenario.
func scenarioRounds(attention drive.Attention, spec func(Settings) workloads.Scenario) func(context.Context, *drive.Session, Settings) (drive.Round, error) {
	return func(_ context.Context, session *drive.Session, settings Settings) (drive.Round, error) {
		scenario := session.Declare(spec(settings), attention)
		if runnable, why := scenario.Runnable(); !runnable {
			return nil, drive.Skip(why)
		}
		return func(ctx context.Context, warmUp bool) error {
			if warmUp {
				return scenario.WarmUp(ctx)
			}
			return scenario.Run(ctx)
		}, nil
	}
}
