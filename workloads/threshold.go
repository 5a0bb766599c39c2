package workloads

// occasional are the measures that only some cases have.
var occasional = map[Measure]struct {
	when string
	has  func(Case) bool
}{
	MeasurePull:         {"with an imageSize that is not cached", func(c Case) bool { return c.Pulls() && c.ImageCache != Cached }},
	MeasureInit:         {"with initContainers", prerequisites["initContainers"]},
	MeasureFirstProbe:   {"with a probe", prerequisites["probe"]},
	MeasureRecovery:     {"with a kubeletRestart", Case.Restarts},
	MeasureUngatedStart: {"with a schedulingGate", func(c Case) bool { return c.SchedulingGate > 0 }},
	MeasureGateRemoval:  {"by the gates suite", func(Case) bool { return false }},
	MeasureTaintRemoval: {"by the readiness suite", func(Case) bool { return false }},
}

// Has reports whether the case's dimensions give its pods the measure.
func (c Case) Has(m Measure) bool {
	only, ok := occasional[m]
	return !ok || only.has(c)
}

// Selects reports whether the case has every parameter of Where.
func (t Threshold) Selects(c Case) bool {
	for name, value := range t.Where {
		if c.Params[name] != value {
			return false
		}
	}
	return true
}

// RecoveryLimit is the longest that Ready pods of the case should take to
// recover: their probe period and 10 s or, after a reboot, 60 s. A reboot gets
// longer only if the case itself explains it.
func (c Case) RecoveryLimit() Duration {
	if c.KubeletRestart == Reboot {
		return max(60*second, Duration(c.Expected())+10*second)
	}
	return c.ProbePeriod + 10*second
}
