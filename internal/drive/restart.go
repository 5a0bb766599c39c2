package drive

import "context"

// liveThroughRestarts restarts the kubelets under the batch's pods.
func (b *batch) liveThroughRestarts(context.Context) error {
	return Skip("restarts are not driven yet")
}
