package drive

import (
	"context"
	"fmt"
	"iter"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/observe"
	"github.com/startline/startline/workloads"
)

// Launch is a pod to create.
type Launch struct {
	Pod *corev1.Pod
	// Case is 0 for a pod that only helps.
	Case int
	Role string
	// Due is from the start of the load.
	Due time.Duration
}

// PodOptions returns the options of a new witness pod, with a name of its own.
func (s *Session) PodOptions() workloads.PodOptions {
	s.pods++
	return workloads.PodOptions{
		Name: fmt.Sprintf("%s-%d", s.Name, s.pods), Namespace: s.Namespace,
		WitnessImage: s.Info.WitnessImage, NodeSelector: s.Info.NodeSelector, Labels: s.Labels(),
	}
}

// PlainPod returns a new pod of one idle witness.
func (s *Session) PlainPod() *corev1.Pod {
	return workloads.Scenario{}.Pod(workloads.Case{}, s.PodOptions())
}

// Launch creates pods in an open loop: each when it is due, whatever became of
// those before it. It returns their names once every request is answered. A
// refusal is recorded with its pod.
func (s *Session) Launch(ctx context.Context, launches iter.Seq[Launch]) ([]string, error) {
	var names []string
	var requests sync.WaitGroup
	defer requests.Wait()
	start := time.Now()
	for launch := range launches {
		due := start.Add(launch.Due)
		if err := observe.Sleep(ctx, time.Until(due)); err != nil {
			return names, err
		}
		names = append(names, launch.Pod.Name)
		s.resident = append(s.resident, launch.Pod.Name)
		s.Record(evidence.Record{Create: &evidence.Create{
			Pod: launch.Pod.Name, Case: launch.Case, Role: launch.Role, Due: evidence.TimeOf(due),
			Containers: observe.Containers(launch.Pod, s.Info.WitnessImage),
		}})
		requests.Go(func() { s.create(ctx, launch.Pod) })
	}
	return names, nil
}

func (s *Session) create(ctx context.Context, pod *corev1.Pod) {
	reply := evidence.Reply{Pod: pod.Name}
	if err := Persist(ctx, func() error {
		// The watch shows the pod, so the reply's copy is not decoded.
		err := s.Client.CoreV1().RESTClient().Post().Namespace(s.Namespace).Resource("pods").Body(pod).Do(ctx).Error()
		return ignore(err, apierrors.IsAlreadyExists)
	}); err != nil {
		reply.Error = refusal(err)
	}
	s.Record(evidence.Record{Reply: &reply})
}

// PatchPod applies a strategic merge patch to a pod, if it exists.
func (s *Session) PatchPod(ctx context.Context, name, patch string) error {
	return Persist(ctx, func() error {
		_, err := s.Client.CoreV1().Pods(s.Namespace).Patch(ctx, name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{})
		return ignore(err, apierrors.IsNotFound)
	})
}

// deletionPatience is how long the pods may take to go, beyond a second each.
const deletionPatience = 2 * time.Minute

// Drain deletes the suite's pods, waits until they are gone, and removes the
// images that only they used.
func (s *Session) Drain(ctx context.Context) error {
	return inTurn(ctx, s.dismiss, s.awaitGone)
}

func (s *Session) dismiss(ctx context.Context) error { return s.DeletePods(ctx, s.resident) }

func (s *Session) awaitGone(ctx context.Context) error {
	if len(s.resident) == 0 {
		return nil
	}
	timeout := deletionPatience + time.Duration(len(s.resident)/len(s.Info.Nodes))*time.Second
	gone, err := s.WaitPods(ctx, s.resident, timeout, func(pod *evidence.Pod) bool { return pod.Gone })
	if err != nil {
		return err
	}
	if !gone {
		return fmt.Errorf("pods of namespace %s are still there %s after their deletion", s.Namespace, timeout)
	}
	s.resident = nil
	return s.removeImages(ctx)
}

// DeletePods asks for some pods to be deleted, and does not wait for them to go.
func (s *Session) DeletePods(ctx context.Context, names []string) error {
	// A user's own pod may ask for a long grace period, which would only be waited out.
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))}
	if err := Each(ctx, names, func(ctx context.Context, name string) error {
		return Persist(ctx, func() error {
			return ignore(s.Client.CoreV1().Pods(s.Namespace).Delete(ctx, name, options), apierrors.IsNotFound)
		})
	}); err != nil {
		return fmt.Errorf("deleting pods: %w", err)
	}
	return nil
}
