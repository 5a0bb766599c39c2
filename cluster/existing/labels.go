package existing

import "time"

// How a run marks what it creates, so that [Clean] can tell what a dead run left.
const (
	// RunLabel is on each namespace and priority class of a run. Its value
	// identifies the run.
	RunLabel = "startline.dev/run"
	// AliveAnnotation is on each namespace of a run. Its value is an RFC 3339
	// time, which the run renews every AliveInterval.
	AliveAnnotation = "startline.dev/alive"
	AliveInterval   = 15 * time.Second
)
