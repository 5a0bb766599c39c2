package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// Verdict is what the rounds say of a measure.
type Verdict string

// The verdicts.
const (
	Regressed    Verdict = "regressed"    // head is slower, perhaps by the smallest effect or more
	Improved     Verdict = "improved"     // head is faster, likewise
	Unchanged    Verdict = "unchanged"    // any difference is less than the smallest effect
	Inconclusive Verdict = "inconclusive" // the rounds are too noisy to tell
	None         Verdict = "none"         // there are too few rounds to ask
)

// Measure is one measure of one case on both sides.
type Measure struct {
	Name workloads.Measure `json:"name"`
	results.Subject
	// Base and Head are the level of a typical round.
	Base float64 `json:"base"`
	Head float64 `json:"head"`
	// Difference is head less base; there is none without a verdict.
	Difference *Interval `json:"difference,omitempty"`
	// SmallestEffect is in seconds.
	SmallestEffect float64 `json:"smallestEffect,omitempty"`
	Verdict        Verdict `json:"verdict"`
	// Primary measures decide the comparison, if they have a verdict. The others explain.
	Primary bool `json:"primary"`
	// Moved lists the phases that moved with a changed measure, the largest move first.
	Moved      []Move    `json:"moved,omitempty"`
	BaseRounds []float64 `json:"baseRounds,omitempty"`
	HeadRounds []float64 `json:"headRounds,omitempty"`
}

// Move is the change of one phase.
type Move struct {
	Phase   workloads.Measure `json:"phase"`
	Seconds float64           `json:"seconds"`
}

func (m Measure) decides() bool { return m.Primary && m.Verdict != None }

func (m Measure) caseKey() Key { return KeyOf("", m.Subject) }

// compareMeasures judges every time that both sides measured.
func compareMeasures(base, head *results.Result, opts Options) []Measure {
	inBase := map[Key]results.Measure{}
	for _, m := range base.Measures {
		inBase[KeyOf(m.Name, m.Subject)] = m
	}
	measures, family := []Measure{}, 0
	for _, h := range head.Measures {
		b, ok := inBase[KeyOf(h.Name, h.Subject)]
		if !ok || !IsLatency(h.Name) {
			continue
		}
		m := Measure{
			Name: h.Name, Subject: h.Subject, Base: b.P50, Head: h.P50, Verdict: None,
			Primary: h.Name == head.Suite(h.Suite).Primary, BaseRounds: b.Rounds, HeadRounds: h.Rounds,
		}
		if m.Primary && opts.enoughRounds(m) {
			family++
		}
		measures = append(measures, m)
	}

	for i, m := range measures {
		if !opts.enoughRounds(m) {
			continue
		}
		alpha := Alpha / float64(opts.Looks)
		if m.Primary {
			alpha /= float64(family)
		}
		measures[i].judge(alpha, opts)
	}
	phases := map[Key][]Measure{}
	for _, m := range measures {
		if m.Difference != nil && slices.Contains(results.Phases, m.Name) {
			phases[m.caseKey()] = append(phases[m.caseKey()], m)
		}
	}
	for i, m := range measures {
		measures[i].Moved = movedPhases(m, phases[m.caseKey()])
	}
	return measures
}

// IsLatency says that less of a measure is better. The rest are ranks, bounds and artefacts of rounding.
func IsLatency(name workloads.Measure) bool {
	return !results.OfRanks(name) && !slices.Contains([]workloads.Measure{
		results.PriorityGain, results.ProbeEarliest, results.ProbeLatest,
		results.Rounding, results.ExpectedSLI, results.KubeletSLI, results.KueueGateRemoval,
	}, name)
}

func (o Options) enoughRounds(m Measure) bool {
	rounds := min(len(m.BaseRounds), len(m.HeadRounds))
	return rounds >= MinPairs || !o.Paired && rounds >= minStoredRounds
}

func (m *Measure) judge(alpha float64, opts Options) {
	m.Base, m.Head = trim(m.BaseRounds).mean, trim(m.HeadRounds).mean
	m.SmallestEffect = max(opts.SmallestEffect*math.Abs(m.Base), Resolution)

	// Rounds that were not made side by side differ by more than their spread
	// shows, so their interval must clear the smallest effect and not just zero.
	difference, clearance := unpairedDifference(m.BaseRounds, m.HeadRounds, alpha), m.SmallestEffect
	if opts.Paired && len(m.BaseRounds) == len(m.HeadRounds) {
		difference, clearance = pairedDifference(m.BaseRounds, m.HeadRounds, alpha), 0
	}
	m.Difference = &difference

	// A sure change of over half the smallest effect is not passed off as none, or
	// what is caught would hang on how slow the machine is that day.
	notable := (difference.Low > clearance || difference.High < -clearance) && math.Abs(difference.Estimate) >= m.SmallestEffect/2
	switch {
	case !notable && difference.Low > -m.SmallestEffect && difference.High < m.SmallestEffect:
		m.Verdict = Unchanged
	case difference.Low > clearance:
		m.Verdict = Regressed
	case difference.High < -clearance:
		m.Verdict = Improved
	default:
		m.Verdict = Inconclusive
	}
}

// movedPhases returns those of a case's phases that took a tenth or more of a change.
func movedPhases(m Measure, phases []Measure) []Move {
	spansPhases := m.Name == workloads.MeasureStartup || m.Name == workloads.MeasureSLI || m.Name == workloads.MeasureReady
	if !spansPhases || m.Verdict != Regressed && m.Verdict != Improved {
		return nil
	}
	var moves []Move
	for _, phase := range phases {
		leftOut := m.Name == workloads.MeasureSLI && (phase.Name == workloads.MeasurePull || phase.Name == workloads.MeasureInit)
		if !leftOut && phase.Difference.Estimate/m.Difference.Estimate >= 0.1 {
			moves = append(moves, Move{phase.Name, phase.Difference.Estimate})
		}
	}
	slices.SortFunc(moves, func(a, b Move) int { return cmp.Compare(math.Abs(b.Seconds), math.Abs(a.Seconds)) })
	return moves
}
