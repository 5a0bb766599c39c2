package observe

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Await asks until there is no error, and returns the last one if the time runs out.
func Await(ctx context.Context, timeout time.Duration, what string, ask func(context.Context) error) error {
	const pause = 25 * time.Millisecond
	var last error
	if wait.PollUntilContextTimeout(ctx, pause, timeout, true, func(context.Context) (bool, error) {
		last = ask(ctx)
		return last == nil, nil
	}) != nil && ctx.Err() == nil {
		return fmt.Errorf("waiting for %s: %w", what, last)
	}
	return context.Cause(ctx)
}
