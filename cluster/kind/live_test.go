package kind

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/components"
	"github.com/startline/startline/internal/images"
	"github.com/startline/startline/internal/witness"
)

const (
	patience = 90 * time.Second
	tick     = 50 * time.Millisecond
)

// live is a real cluster under test.
type live struct {
	*kindCluster
	client *corev1client.CoreV1Client
	pods   corev1client.PodInterface
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o755))
	return path
}

func (c live) inNode(t *testing.T, script string) string {
	t.Helper()
	out, err := c.nodes[0].Run(t.Context(), nil, script)
	require.NoError(t, err)
	return out
}

func (c live) kubeletConfigz(t *testing.T) string {
	var config []byte
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		var err error
		config, err = c.client.RESTClient().Get().Resource("nodes").Name(c.nodes[0].name).Suffix("proxy", "configz").DoRaw(t.Context())
		require.NoError(collect, err)
	}, patience, tick)
	return string(config)
}

func (c live) create(t *testing.T, name string, container corev1.Container) {
	container.Name = "main"
	if container.Image == "" {
		container.Image = c.Info().WitnessImage
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}}
	_, err := c.pods.Create(t.Context(), pod, metav1.CreateOptions{})
	require.NoError(t, err)
}

func (c live) awaitReady(t *testing.T, name string, restarts int32) {
	t.Helper()
	c.awaitContainer(t, name, func(status corev1.ContainerStatus) bool { return status.Ready && status.RestartCount == restarts })
}

func (c live) awaitContainer(t *testing.T, name string, done func(corev1.ContainerStatus) bool) corev1.ContainerStatus {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(tick) {
		pod, err := c.pods.Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		if statuses := pod.Status.ContainerStatuses; len(statuses) == 1 && done(statuses[0]) {
			return statuses[0]
		}
		require.True(t, time.Now().Before(deadline), "pod %s: %+v", name, pod.Status)
	}
}

func (c live) witnessLines(t *testing.T, name string) []witness.Line {
	var lines []witness.Line
	log, err := c.pods.GetLogs(name, &corev1.PodLogOptions{}).DoRaw(t.Context())
	require.NoError(t, err)
	for text := range bytes.Lines(log) {
		line, ok := witness.ParseLine(text)
		require.True(t, ok, "%q", text)
		lines = append(lines, line)
	}
	require.GreaterOrEqual(t, len(lines), 2)
	return lines
}

// patchedKubelet works as the default one does, but has a hash of its own.
func patchedKubelet(t *testing.T) components.Binary {
	stock, err := components.Store{}.Kubelet(t.Context(), cluster.Options{})
	require.NoError(t, err)
	content, err := os.ReadFile(stock.Path)
	require.NoError(t, err)
	patched, err := components.Inspect(writeFile(t, "kubelet", string(content)+"patch"))
	require.NoError(t, err)
	return patched
}

func hostWitness(t *testing.T) images.Image {
	image, err := images.Witness(t.Context(), runtime.GOARCH)
	require.NoError(t, err)
	return image
}
