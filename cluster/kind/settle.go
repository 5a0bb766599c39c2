package kind

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// awaitSettled returns once a pod would start at once, and be the only one to.
func (c *kindCluster) awaitSettled(ctx context.Context) error {
	client, err := corev1client.NewForConfig(c.config)
	if err != nil {
		return err
	}
	pods := client.Pods(metav1.NamespaceSystem)
	nudge := c.nudgePod()
	var mirrors []string
	for _, program := range staticPods {
		mirrors = append(mirrors, program+"-"+c.nodes[0].name)
	}
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error { return c.checkNodes(ctx, client) },
		func(ctx context.Context) error { return checkPods(ctx, pods, "", mirrors...) },
		func(ctx context.Context) error {
			_, err := pods.Create(ctx, nudge, metav1.CreateOptions{})
			return err
		},
		func(ctx context.Context) error { return checkPods(ctx, pods, corev1.PodFailed, nudge.Name) },
		func(ctx context.Context) error { return checkPods(ctx, pods, corev1.PodRunning, mirrors...) },
		func(ctx context.Context) error { return pods.Delete(ctx, nudge.Name, *metav1.NewDeleteOptions(0)) },
		func(ctx context.Context) error { return checkDefaultNamespace(ctx, client) },
	} {
		var pending error
		if wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 4*time.Minute, true, func(ctx context.Context) (bool, error) {
			pending = step(ctx)
			return pending == nil, nil
		}) != nil {
			return fmt.Errorf("the cluster did not settle: %w", pending)
		}
	}
	return nil
}

// nudgePod is one that the kubelet refuses. Saying so makes it send the static
// pods' status now, not at its next 10 s tick; and the deletion is the pod event
// that their start-up samples may wait for, which would else fall in a measurement.
func (c *kindCluster) nudgePod() *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "startline-nudge"},
		Spec: corev1.PodSpec{
			NodeName:     c.nodes[0].name,
			NodeSelector: map[string]string{"startline-nudge": "matches-no-node"},
			Containers:   []corev1.Container{{Name: "never-runs", Image: c.witness.Ref}},
		},
	}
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

// checkPods looks for pods that exist and, unless it is empty, are in a phase.
func checkPods(ctx context.Context, pods corev1client.PodInterface, phase corev1.PodPhase, names ...string) error {
	for _, name := range names {
		pod, err := pods.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if phase != "" && pod.Status.Phase != phase {
			return fmt.Errorf("pod %s is %s", pod.Name, pod.Status.Phase)
		}
	}
	return nil
}

// checkDefaultNamespace looks for what the controllers give every namespace, and every pod needs.
func checkDefaultNamespace(ctx context.Context, client corev1client.CoreV1Interface) error {
	if _, err := client.ConfigMaps(metav1.NamespaceDefault).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{}); err != nil {
		return err
	}
	_, err := client.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
	return err
}
