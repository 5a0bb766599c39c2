package observe

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// answerTimeout bounds one request to a server that may accept it and never answer.
const answerTimeout = 30 * time.Second

// Await asks until there is no error, and returns the last one if the time runs
// out. A question that is under way by then may still get its answer.
func Await(ctx context.Context, timeout time.Duration, what string, ask func(context.Context) error) error {
	const pause = 25 * time.Millisecond
	var last error
	if wait.PollUntilContextTimeout(ctx, pause, timeout, true, func(context.Context) (bool, error) {
		asking, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		last = ask(asking)
		return last == nil, nil
	}) != nil && ctx.Err() == nil {
		return fmt.Errorf("waiting for %s: %w", what, last)
	}
	return context.Cause(ctx)
}

// Sleep waits for a time, or returns the cause of ctx's end.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
