package evidence

// ReadinessRecord is a record of the readiness suite.
type ReadinessRecord struct{}

// Readiness is what a suite saw of node-readiness-controller.
type Readiness struct{}

func (s *Suite) applyReadiness(Time, *ReadinessRecord) error { return nil }
