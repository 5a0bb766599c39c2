package suites

import (
	"cmp"
	"flag"
	"fmt"
	"time"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/stat"
	"github.com/startline/startline/workloads"
)

// SLOSettings are the settings of the slo suite.
type SLOSettings struct {
	// Quantile is that which must be within Limit; 0 means the profile's.
	Quantile float64
	Limit    time.Duration
	// Budget bounds the median.
	Budget time.Duration
	// Pods and Rate are the load; 0 means enough pods for Quantile, at the default rate.
	Pods int
	Rate float64
}

var defaultSLO = SLOSettings{Limit: 5 * time.Second, Budget: 1500 * time.Millisecond}

// podsPerRound is the size of a comparison's round.
const podsPerRound = 20

var sloSuite = Suite{
	Name:      "slo",
	Summary:   "Plain pods start within the Kubernetes pod startup SLO.",
	scenarios: func(s Settings) []workloads.Scenario { return []workloads.Scenario{sloScenario(s)} },
	rounds: scenarioRounds(drive.Attention{}, func(s Settings) workloads.Scenario {
		s.SLO.Pods, s.SLO.Rate = cmp.Or(s.SLO.Pods, podsPerRound), s.SLO.pairRate()/2
		return sloScenario(s)
	}),
	// The sides take turns pod by pod, since a machine's speed wanders by more
	// within seconds than a regression that matters.
	stagger:       func(s Settings) time.Duration { return time.Duration(float64(time.Second) / s.SLO.pairRate()) },
	roundsSuffice: true,
	asMeasured:    true,
	thresholds: []checks.Check{
		{ID: "slo.startup", Summary: "The SLI is within 5 s at p95 (quick) or p99 (full), with 95% confidence."},
		{ID: "slo.budget", Summary: "The median SLI of a plain pod is within 1.5 s, with 95% confidence."},
	},
	primary: workloads.MeasureStartup,
	flags: func(flags *flag.FlagSet, s *Settings) {
		flags.Float64Var(&s.SLO.Quantile, "slo-quantile", s.SLO.Quantile, "the quantile that slo.startup judges (default: 0.95 quick, 0.99 full)")
		flags.DurationVar(&s.SLO.Limit, "slo-limit", s.SLO.Limit, "the limit of slo.startup")
		flags.DurationVar(&s.SLO.Budget, "slo-budget", s.SLO.Budget, "the limit of slo.budget")
		flags.IntVar(&s.SLO.Pods, "slo-pods", s.SLO.Pods, "the pods of the slo suite (default: as many as the quantile needs)")
		flags.Float64Var(&s.SLO.Rate, "slo-rate", s.SLO.Rate, "its creations a second (default: by the core count)")
	},
}

func sloScenario(s Settings) workloads.Scenario {
	quantile := cmp.Or(s.SLO.Quantile, pick(s.Profile, 0.95, 0.99))
	return workloads.Scenario{
		Name: "slo",
		// The median's own bound takes a few more than a low quantile's.
		Pods: cmp.Or(s.SLO.Pods, max(stat.SamplesNeeded(quantile, 0)+1, podsPerRound)),
		Rate: s.SLO.Rate,
		Thresholds: []workloads.Threshold{
			{Name: "slo.startup", Measure: workloads.MeasureSLI, Quantile: quantile, Max: workloads.Duration(s.SLO.Limit)},
			{Name: "slo.budget", Measure: workloads.MeasureSLI, Quantile: 0.5, Max: workloads.Duration(s.SLO.Budget)},
		},
	}
}

// pairRate is that of both sides of a comparison together. With so few resident
// pods, a machine keeps up with more than the default.
func (s SLOSettings) pairRate() float64 { return cmp.Or(s.Rate, 1.25*workloads.DefaultRate()) }

func (s SLOSettings) validate() error {
	if !(0 <= s.Quantile && s.Quantile < 1) {
		return fmt.Errorf("--slo-quantile is %g: expected a fraction such as 0.99", s.Quantile)
	}
	return nil
}
