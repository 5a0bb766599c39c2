//go:build linux

package local_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/local"
)

// patience is how long a test waits for anything. It is ample for an emulated CPU.
const patience = 5 * time.Minute

func needsCluster(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a cluster")
	}
	if !local.Available() {
		t.Skip("needs root")
	}
}

type testCluster struct {
	cluster.Cluster
	*kubernetes.Clientset
}

func start(t testing.TB, options cluster.Options) testCluster {
	t.Helper()
	needsCluster(t)
	require.NoError(t, local.Prepare(t.Context(), options))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	c, err := local.Start(ctx, options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return testCluster{c, kubernetes.NewForConfigOrDie(c.RESTConfig())}
}

func eventually(t testing.TB, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, 50*time.Millisecond)
}

// podSpec runs the witness on a node.
func (c testCluster) podSpec(node string, args ...string) corev1.PodSpec {
	return corev1.PodSpec{
		NodeSelector:                  map[string]string{corev1.LabelHostname: node},
		TerminationGracePeriodSeconds: new(int64(1)),
		Containers:                    []corev1.Container{{Name: "main", Image: c.Info().WitnessImage, Args: args}},
	}
}

// run creates a pod and waits until it runs.
func (c testCluster) run(t testing.TB, spec corev1.PodSpec) *corev1.Pod {
	t.Helper()
	return c.awaitRunning(t, c.create(t, spec), 0)
}

func (c testCluster) create(t testing.TB, spec corev1.PodSpec) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "pod-"}, Spec: spec}
	pod, err := c.CoreV1().Pods(metav1.NamespaceDefault).Create(t.Context(), pod, metav1.CreateOptions{})
	require.NoError(t, err)
	return pod
}

func (c testCluster) awaitRunning(t testing.TB, pod *corev1.Pod, restarts int32) *corev1.Pod {
	t.Helper()
	eventually(t, func(collect *assert.CollectT) {
		now, err := c.CoreV1().Pods(pod.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{})
		require.NoError(collect, err)
		require.Len(collect, now.Status.ContainerStatuses, 1, "%+v", now.Status)
		status := now.Status.ContainerStatuses[0]
		require.NotNil(collect, status.State.Running, "%+v", status.State)
		require.Equal(collect, restarts, status.RestartCount)
		pod = now
	})
	return pod
}

// fromKubelet fetches a path of a node's kubelet through the API server.
func (c testCluster) fromKubelet(ctx context.Context, t require.TestingT, node, path string) string {
	body, err := c.CoreV1().RESTClient().Get().AbsPath("/api/v1/nodes", node, "proxy", path).DoRaw(ctx)
	require.NoError(t, err)
	return string(body)
}

func (c testCluster) kubeletLog(ctx context.Context, t require.TestingT, node string, since time.Time) string {
	log, err := c.Cluster.(cluster.KubeletLogs).KubeletLog(ctx, node, since)
	require.NoError(t, err)
	defer log.Close()
	text, err := io.ReadAll(log)
	require.NoError(t, err)
	return string(text)
}

func writeFile(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o755))
	return path
}
