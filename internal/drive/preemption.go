package drive

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/workloads"
)

// Preempt fills a node with one pod, and binds a critical pod of the same size
// to it while its kubelet is down. The critical pod is the case's only one.
func (s *Session) Preempt(ctx context.Context) error {
	plan := evidence.CasePlan{Scenario: "preemption", Preemption: true}
	if _, controls := s.Cluster.(cluster.KubeletControl); !controls || s.Info.Simulated {
		plan.Skipped = "this cluster's kubelets cannot be restarted"
	} else if s.Info.Shared {
		plan.Skipped = "a critical pod could displace other people's pods in a shared cluster"
	}
	id := s.AddCase(plan)
	if plan.Skipped != "" {
		return nil
	}
	// Pods that request nothing are no use as victims, and may stay.
	if err := s.beginBeside(ctx, 0); err != nil {
		return err
	}
	node := s.Info.Nodes[0]
	free, err := s.freeCPU(ctx, node)
	if err != nil {
		return fmt.Errorf("finding the free CPU of node %s: %w", node, err)
	}
	victim, critical := s.PlainPod(), s.PlainPod()
	for _, pod := range []*corev1.Pod{victim, critical} {
		pod.Spec.NodeName = node
		pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: free}
	}
	critical.Spec.PriorityClassName = "system-node-critical"

	create := func(launch Launch) step {
		return func(ctx context.Context) error {
			_, err := s.Launch(ctx, slices.Values([]Launch{launch}))
			return err
		}
	}
	await := func(pod *corev1.Pod, done func(*evidence.Pod) bool) step {
		return func(ctx context.Context) error {
			_, err := s.WaitPods(ctx, []string{pod.Name}, time.Minute, func(pod *evidence.Pod) bool { return done(pod) || pod.State.Ended() })
			return err
		}
	}
	started := func(pod *evidence.Pod) bool { return pod.Started.Reached() }
	bind := create(Launch{Pod: critical, Case: id, Role: evidence.Critical})
	// The kubelet admits pods by their creationTimestamp, which has whole seconds.
	nextSecond := func(ctx context.Context) error {
		var turn evidence.Time
		s.View(func(suite *evidence.Suite) {
			clock := suite.Run.Clocks[node]
			turn = suite.Pod(victim.Name).Created.Add(1 - clock.Offset + clock.Error)
		})
		return sleepUntil(ctx, turn)
	}
	if err := inTurn(ctx,
		create(Launch{Pod: victim, Role: evidence.Victim}), await(victim, started), nextSecond,
		func(ctx context.Context) error {
			return s.restartKubelets(ctx, []string{node}, workloads.Graceful, "", bind)
		},
		await(critical, started), await(victim, func(*evidence.Pod) bool { return false }),
	); err != nil {
		return err
	}
	s.EndBatch()
	return nil
}

func (s *Session) freeCPU(ctx context.Context, name string) (resource.Quantity, error) {
	node, err := s.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return resource.Quantity{}, err
	}
	pods, err := s.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		FieldSelector: "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName=" + name,
	})
	if err != nil {
		return resource.Quantity{}, err
	}
	free := node.Status.Allocatable.Cpu().DeepCopy()
	for _, pod := range pods.Items {
		for _, container := range pod.Spec.Containers {
			free.Sub(*container.Resources.Requests.Cpu())
		}
	}
	return free, nil
}
