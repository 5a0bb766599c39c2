package evidence

// KueueRecord is a record of the gates suite.
type KueueRecord struct{}

// Kueue is what a suite saw of Kueue.
type Kueue struct{}

func (s *Suite) applyKueue(Time, *KueueRecord) error { return nil }
