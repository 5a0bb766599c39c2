package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/startline/startline/internal/observe"
)

// awaitSettled returns once a pod would start at once, and be the only one to.
func (c *kindCluster) awaitSettled(ctx context.Context) error {
	client, err := corev1client.NewForConfig(c.config)
	if err != nil {
		return err
	}
	pods := client.Pods(metav1.NamespaceSystem)
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error { return c.checkNodes(ctx, client) },
		func(ctx context.Context) error { return c.checkStaticPods(ctx, pods) },
		func(ctx context.Context) error { return c.checkScheduler(ctx, pods) },
		func(ctx context.Context) error { return checkDefaultNamespace(ctx, client) },
	} {
		if err := observe.Await(ctx, 4*time.Minute, "the cluster to settle", step); err != nil {
			return err
		}
	}
	return nil
}

func (c *kindCluster) checkNodes(ctx context.Context, client corev1client.NodesGetter) error {
	ready := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}
	notReady := func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady }
	for _, name := range c.info.Nodes {
		node, err := client.Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(node.Status.Conditions, ready) || slices.ContainsFunc(node.Spec.Taints, notReady) {
			return fmt.Errorf("node %s is not Ready", name)
		}
	}
	return nil
}

// checkStaticPods nudges the kubelet with a pod that it refuses. Saying so makes
// it send the static pods' status now, not at its next 10 s tick. The deletion is
// the pod event that their start-up samples may wait for, which would otherwise
// come in the first measurement.
func (c *kindCluster) checkStaticPods(ctx context.Context, pods corev1client.PodInterface) error {
	nudge, err := c.unfitPod(ctx, pods, "startline-nudge", c.nodes[0].name)
	if err != nil {
		return err
	}
	if nudge.Status.Phase != corev1.PodFailed {
		return errors.New("the kubelet admits no pods")
	}
	var errs []error
	for _, program := range staticPods {
		pod, err := pods.Get(ctx, program+"-"+c.nodes[0].name, metav1.GetOptions{})
		if err == nil && pod.Status.Phase != corev1.PodRunning {
			err = fmt.Errorf("pod %s is %s", pod.Name, pod.Status.Phase)
		}
		errs = append(errs, err)
	}
	return errors.Join(append(errs, pods.Delete(ctx, nudge.Name, *metav1.NewDeleteOptions(0)))...)
}

// checkScheduler wants a verdict on a pod. A scheduler that started before its
// permissions existed looks healthy for seconds while it backs off.
func (c *kindCluster) checkScheduler(ctx context.Context, pods corev1client.PodInterface) error {
	pod, err := c.unfitPod(ctx, pods, "startline-unschedulable", "")
	if err != nil {
		return err
	}
	if len(pod.Status.Conditions) == 0 {
		return errors.New("the scheduler schedules no pods")
	}
	return pods.Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
}

// unfitPod gets, or else creates, a pod that fits no node.
func (c *kindCluster) unfitPod(ctx context.Context, pods corev1client.PodInterface, name, boundTo string) (*corev1.Pod, error) {
	if pod, err := pods.Get(ctx, name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return pod, err
	}
	return pods.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PodSpec{
			NodeName:                     boundTo,
			NodeSelector:                 map[string]string{name: "matches-no-node"},
			AutomountServiceAccountToken: new(false),
			Containers:                   []corev1.Container{{Name: "never-runs", Image: c.witness.Ref}},
		},
	}, metav1.CreateOptions{})
}

// checkDefaultNamespace looks for what the controllers give every namespace, and every pod needs.
func checkDefaultNamespace(ctx context.Context, client corev1client.CoreV1Interface) error {
	if _, err := client.ConfigMaps(metav1.NamespaceDefault).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{}); err != nil {
		return err
	}
	_, err := client.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
	return err
}
