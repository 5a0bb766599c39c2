package drive

import (
	"context"
	"io"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/witness"
	"github.com/startline/startline/workloads"
)

// crashPatience is how long a crashed container gets to run again. Its first
// restart has no back-off, and this outlasts the second's.
const crashPatience = 20 * time.Second

// crashContainers makes the main containers that outlived the kubelet crash,
// and waits for the new kubelet to start them again.
func (b *batch) crashContainers(ctx context.Context) error {
	if !b.attention.Crashes || b.Restart == workloads.Reboot {
		return nil
	}
	var running []string
	b.viewPods(func(pod *evidence.Pod) {
		if pod.State.Container(evidence.MainContainer).Running {
			running = append(running, pod.Name)
		}
	})
	if err := Each(ctx, running, func(ctx context.Context, name string) error {
		order := evidence.CrashOrder{Pod: name, Sent: evidence.Now()}
		if err := b.exec(ctx, name, witness.Path, "crash"); err != nil {
			order.Error = err.Error()
		}
		b.Record(evidence.Record{CrashOrder: &order})
		return context.Cause(ctx)
	}); err != nil {
		return err
	}
	timeout := crashPatience + time.Duration(len(running)/len(b.Info.Nodes))*time.Second
	_, err := b.WaitPods(ctx, running, timeout, func(pod *evidence.Pod) bool { return pod.Replaced().Reached() })
	return err
}

func (s *Session) exec(ctx context.Context, pod string, command ...string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	url := s.Client.CoreV1().RESTClient().Get().Namespace(s.Namespace).Resource("pods").Name(pod).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Container: evidence.MainContainer, Command: command, Stderr: true}, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewWebSocketExecutor(s.Config, http.MethodGet, url.String())
	if err != nil {
		return err
	}
	return executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stderr: io.Discard})
}
