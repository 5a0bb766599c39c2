package workloads

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The limits of one scenario.
const (
	MaxCases = 1000
	MaxPods  = 500_000
)

// Validate reports every [Problem] of the scenario. Unset fields are taken to
// have their defaults.
func (s Scenario) Validate() error { return s.WithDefaults().problems().err() }

func (s Scenario) problems() problems {
	var ps problems
	if s.APIVersion != APIVersion {
		ps.add("apiVersion", "want %s", APIVersion)
	}
	if s.Kind != Kind {
		ps.add("kind", "want %s", Kind)
	}
	if len(validation.IsDNS1123Label(s.Name)) > 0 {
		ps.add("name", "want up to 63 lower-case letters, digits and inner hyphens, such as slow-init")
	}
	ps.checkFields("", reflect.ValueOf(s))

	// Count before expanding: a few lines can stand for more cases than fit in memory.
	var size float64
	for _, m := range s.matrices() {
		size += m.size()
	}
	if size > MaxCases {
		ps.add("matrix", "has %.0f cases; the limit is %d", size, MaxCases)
		return ps
	}
	cases := s.Cases()
	if s.Pods <= MaxPods && s.Pods*len(cases) > MaxPods {
		ps.add("pods", "%d cases of %d pods are past the limit of %d pods", len(cases), s.Pods, MaxPods)
	}
	if s.Restarts > 1 && !slices.ContainsFunc(cases, Case.Restarts) {
		ps.add("restarts", "has no effect without kubeletRestart in the matrix")
	}
	if s.RestartAge != Duration(AgeAtRestart) && !slices.ContainsFunc(cases, Case.Restarts) {
		ps.add("restartAge", "has no effect without kubeletRestart in the matrix")
	}
	ps.checkMatrix("matrix", s.Matrix, s.Template != nil)
	for i, m := range s.Include {
		ps.checkMatrix(element("include", i), m, s.Template != nil)
	}
	for i, t := range s.Thresholds {
		if t.Name != "" && len(validation.IsDNS1123Subdomain(t.Name)) > 0 {
			ps.add(child(element("thresholds", i), "name"), "want lower-case letters, digits, hyphens and dots, such as slo.p99")
		}
		if why := s.whyUnmatched(t, cases); why != "" {
			ps.add(element("thresholds", i), "matches nothing: %s", why)
		}
	}
	return ps
}

// checkFields checks each value in a struct, and in the structs below it, on its own.
func (ps *problems) checkFields(path string, parent reflect.Value) {
	var check func(path string, field reflect.StructField, value reflect.Value)
	check = func(path string, field reflect.StructField, value reflect.Value) {
		switch value.Kind() {
		case reflect.Struct:
			ps.checkFields(path, value)
		case reflect.Slice:
			for i := 0; i < value.Len() && !ps.full(); i++ {
				check(element(path, i), field, value.Index(i))
			}
		default:
			if fault := checkValue(field, value); fault != "" {
				ps.add(path, "%s", fault)
			}
		}
	}
	for field, value := range parent.Fields() {
		if name := fileName(field); name != "" {
			check(child(path, name), field, value)
		}
	}
}

// prerequisites say whether a case has what a dimension's needs tag names.
var prerequisites = map[string]func(Case) bool{
	"initContainers": func(c Case) bool { return c.InitContainers > 0 },
	"imageSize":      Case.Pulls,
	"probe":          func(c Case) bool { return len(c.Probes()) > 0 },
	"kubeletRestart": Case.Restarts,
}

// templateDimensions need no witness, so they can be applied to a user's pod.
var templateDimensions = []string{"priority", "schedulingGate", "kubeletRestart"}

func (ps *problems) checkMatrix(path string, m Matrix, templated bool) {
	cases := m.combinations()
	for _, d := range m.dimensions() {
		if templated && !slices.Contains(templateDimensions, d.name) {
			ps.add(child(path, d.name), "does not apply to a Template; only %s do", strings.Join(templateDimensions, ", "))
		} else if needs := d.field.Tag.Get("needs"); needs != "" && !slices.ContainsFunc(cases, prerequisites[needs]) {
			ps.add(child(path, d.name), "has no effect without %s in the same matrix", needs)
		}
	}
	for _, conflict := range conflicts {
		if i := slices.IndexFunc(cases, func(c Case) bool { return conflict.holds(c.withDefaults()) }); i >= 0 {
			ps.add(child(path, conflict.dimension), "%s (case %s)", conflict.why, quoteParams(cases[i].Params))
		}
	}
}

// conflicts are the combinations that cannot run as they are written.
var conflicts = []struct {
	dimension, why string
	holds          func(Case) bool
}{
	{"restartWhen", "pulling needs an imageSize that is not cached", func(c Case) bool {
		return c.RestartWhen == WhenPulling && !c.Has(MeasurePull)
	}},
	{"restartWhen", "initializing needs initContainers", func(c Case) bool {
		return c.RestartWhen == WhenInitializing && c.InitContainers == 0
	}},
	{"runtime", "a pod that exits can have no probe and no kubeletRestart", func(c Case) bool {
		return c.Exits() && (c.Probes() != nil || c.Restarts())
	}},
	{"pullFailures", "a cached image is not pulled, so no pull can fail", func(c Case) bool {
		return c.PullFailures > 0 && c.ImageCache == Cached
	}},
	{"warmUp", "a tcp probe cannot be seen and refused at once; use another probeHandler", func(c Case) bool {
		return c.WarmUp > 0 && c.ProbeHandler == TCP
	}},
	{"warmUp", "the probe could kill the container first; raise probeFailureThreshold or probeInitialDelay", func(c Case) bool {
		// The kubelet cuts the container's start to whole seconds, so the first probe can be 1 s early.
		lastFailure := max(c.ProbeInitialDelay-second, 0) + Duration(c.ProbeFailureThreshold-1)*c.ProbePeriod
		return c.WarmUp > 0 && c.Probe != Readiness && c.WarmUp >= lastFailure
	}},
}

func (s Scenario) whyUnmatched(t Threshold, cases []Case) string {
	switch {
	case !slices.Contains(choices[reflect.TypeFor[Measure]()], string(t.Measure)):
		return "" // reported as an unknown value
	case !slices.ContainsFunc(cases, t.Selects):
		return fmt.Sprintf("no case names %s", quoteParams(t.Where))
	case s.Template != nil || s.Customize != nil:
		return "" // the pods may have more than their cases say
	case !slices.ContainsFunc(cases, func(c Case) bool { return t.Selects(c) && c.Has(t.Measure) }):
		return fmt.Sprintf("%s is measured only %s", t.Measure, occasional[t.Measure].when)
	default:
		return ""
	}
}

func quoteParams(p Params) string { return fmt.Sprintf("%.400q", p.String()) }
