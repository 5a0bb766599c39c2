package kind

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/images"
	"github.com/startline/startline/internal/witness"
)

func TestKindCluster(t *testing.T) {
	if testing.Short() || os.Getenv("STARTLINE_PROVIDER") != "kind" {
		t.Skip("needs STARTLINE_PROVIDER=kind: see docs/kind.md")
	}
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "kubeconfig"))
	own := images.Image{Ref: "example.test/own:v1", Image: hostWitness(t).Image}
	var archive bytes.Buffer
	require.NoError(t, own.WriteArchive(&archive))
	logs := t.TempDir()
	kubelet := patchedKubelet(t)

	started, err := Start(t.Context(), cluster.Options{
		NodeImage:     os.Getenv("STARTLINE_NODE_IMAGE"),
		Kubelet:       kubelet.Path,
		KubeletConfig: writeFile(t, "kubelet.yaml", "maxPods: 77"),
		FeatureGates:  map[string]bool{"ContextualLogging": false},
		Runc:          writeFile(t, "runc", "#!/bin/sh\necho \"$@\" >>/var/log/runc.log\nexec runc \"$@\"\n"),
		LoadImages:    []string{writeFile(t, "own.tar", archive.String())},
		LogDir:        logs,
	})
	require.NoError(t, err)
	defer started.Close()
	client := corev1client.NewForConfigOrDie(started.RESTConfig())
	c := live{started.(*kindCluster), client, client.Pods(metav1.NamespaceDefault)}

	t.Run("options", func(t *testing.T) {
		assert.Contains(t, c.kubeletConfigz(t), `"maxPods":77`)
		assert.Contains(t, c.kubeletConfigz(t), `"ContextualLogging":false`)
		assert.Contains(t, c.inNode(t, "cat /etc/kubernetes/manifests/kube-scheduler.yaml"), "--feature-gates=ContextualLogging=false")
		assert.Contains(t, c.inNode(t, "cat /var/log/runc.log"), " create ")
		assert.Equal(t, kubelet.SHA256, c.Info().Components["kubelet"].SHA256)
		c.create(t, "own", corev1.Container{Image: own.Ref, ImagePullPolicy: corev1.PullNever})
		c.awaitReady(t, "own", 0)
	})
	t.Run("clean spares it", func(t *testing.T) {
		require.NoError(t, Clean(nil))
		assert.Equal(t, "up", c.inNode(t, "echo up"))
	})
	t.Run("abilities", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T){"probes": c.testProbes, "pulls": c.testPulls, "programs": c.testPrograms} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
	t.Run("restarts", c.testRestarts)
	t.Run("crash", func(t *testing.T) {
		require.Empty(t, c.Crashed())
		c.inNode(t, "systemctl kill --signal=KILL kubelet")
		select {
		case err := <-c.Crashed():
			assert.ErrorContains(t, err, "kubelet on "+c.nodes[0].name+" ended")
		case <-time.After(patience):
			t.Fatal("the crash was not reported")
		}
	})

	require.NoError(t, c.Close())
	require.NoError(t, c.Close())
	left, err := c.engine.provider().ListNodes(c.claim.name)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.NoFileExists(t, os.Getenv("KUBECONFIG"))
	for _, name := range []string{"kubelet-" + c.nodes[0].name, "kube-apiserver", "server"} {
		info, err := os.Stat(filepath.Join(logs, name+".log"))
		require.NoError(t, err)
		assert.NotZero(t, info.Size(), name)
	}
}

// testProbes is also the test of the witness's probes against a real kubelet.
func (c live) testProbes(t *testing.T) {
	port := witness.Port("readiness")
	handlers := map[string]corev1.ProbeHandler{
		"http": {HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt(port)}},
		"tcp":  {TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(port)}},
		"grpc": {GRPC: &corev1.GRPCAction{Port: int32(port)}},
		"exec": {Exec: &corev1.ExecAction{Command: []string{witness.Path, "probe", "readiness"}}},
	}
	const warmUp = 5 * time.Second
	for name, handler := range handlers {
		c.create(t, name, corev1.Container{
			Args:           []string{"-readiness=" + name, fmt.Sprint("-warm-up=", warmUp)},
			ReadinessProbe: &corev1.Probe{ProbeHandler: handler, PeriodSeconds: 1, TimeoutSeconds: 10},
		})
	}
	for name := range handlers {
		c.awaitReady(t, name, 0)
		lines := c.witnessLines(t, name)
		require.Equal(t, witness.Start, lines[0].Event, name)
		assert.True(t, lines[len(lines)-1].OK, "%s is Ready before a probe succeeded", name)
		assert.Equal(t, name == "tcp", lines[1].OK, "the first probe of %s", name)
		for _, line := range lines[1:] {
			assert.Equal(t, "readiness", line.Probe, name)
		}
	}

	c.inNode(t, `nsenter --net --target "$(pgrep -f '^/witness -readiness=exec')" `+agentPath+" crash")
	pod := c.awaitContainer(t, "exec", func(status corev1.ContainerStatus) bool { return status.LastTerminationState.Terminated != nil })
	assert.EqualValues(t, 1, pod.LastTerminationState.Terminated.ExitCode)
}

func (c live) testPulls(t *testing.T) {
	var mu sync.Mutex
	var failed, complete int
	registry := images.NewRegistry(c.witness, 1, func(request images.Request) {
		mu.Lock()
		defer mu.Unlock()
		if request.Failed {
			failed++
		}
		if request.Complete {
			complete++
		}
	})
	ref, err := registry.Add(images.Spec{Name: "flaky", Size: 4 << 20, Bandwidth: 8 << 20, Failures: 2})
	require.NoError(t, err)
	first, err := c.ListenRegistry(t.Context())
	require.NoError(t, err)
	_, err = c.ListenRegistry(t.Context())
	require.ErrorContains(t, err, "already open")
	require.NoError(t, first.Close())
	listener, err := c.ListenRegistry(t.Context())
	require.NoError(t, err)
	server := http.Server{Handler: registry}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	// The runtime must not hide a failure behind a retry.
	for _, name := range []string{"fails", "fails-again"} {
		c.create(t, name, corev1.Container{Image: ref})
		c.awaitContainer(t, name, func(status corev1.ContainerStatus) bool {
			require.Nil(t, status.State.Running)
			return status.State.Waiting != nil && slices.Contains([]string{"ErrImagePull", "ImagePullBackOff"}, status.State.Waiting.Reason)
		})
		require.NoError(t, c.pods.Delete(t.Context(), name, *metav1.NewDeleteOptions(0)))
	}
	for _, name := range []string{"cold", "cold-again"} {
		c.create(t, name, corev1.Container{Image: ref})
		c.awaitReady(t, name, 0)
		require.NoError(t, c.pods.Delete(t.Context(), name, metav1.DeleteOptions{}))
		require.Eventually(t, func() bool {
			_, err := c.pods.Get(t.Context(), name, metav1.GetOptions{})
			return err != nil
		}, patience, tick)
		require.NoError(t, c.RemoveImages(t.Context(), []string{ref, cluster.RegistryAddress + "/absent:v1"}))
	}
	mu.Lock()
	defer mu.Unlock()
	assert.Equal(t, 2, failed)
	assert.Equal(t, 2, complete)
}

func (c live) testPrograms(t *testing.T) {
	server, err := c.StartProgram(t.Context(), cluster.Program{
		Name: "server", Binary: c.agent, Args: []string{"-startup=http"},
		Files: map[string][]byte{"/etc/server/a/b": []byte("text")},
	})
	require.NoError(t, err)
	assert.Equal(t, "text", c.inNode(t, "cat /etc/server/a/b"))
	client := http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return c.DialProgram(ctx, witness.Port("startup"))
	}}}
	require.Eventually(t, func() bool {
		response, err := client.Get("http://server/")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}, patience, tick)
	require.NoError(t, server.Stop())
	_, err = c.DialProgram(t.Context(), witness.Port("startup"))
	require.ErrorContains(t, err, "refused")
	assert.Empty(t, server.Exited())

	broken, err := c.StartProgram(t.Context(), cluster.Program{Name: "broken", Binary: c.agent, Args: []string{"nonsense"}})
	require.NoError(t, err)
	require.ErrorContains(t, <-broken.Exited(), "exit status 1")
	require.NoError(t, broken.Stop())

	_, err = c.StartProgram(t.Context(), cluster.Program{Name: "stray", Binary: c.agent, Files: map[string][]byte{"/etc/other/a": nil}})
	assert.ErrorContains(t, err, "not below /etc/stray/")
}

func (c live) testRestarts(t *testing.T) {
	ctx, node, since := t.Context(), c.nodes[0].name, time.Now()
	const countWitnesses = "pgrep --count --exact witness || true"
	require.ErrorContains(t, c.StartKubelet(ctx, node, nil), "has not been stopped")

	for how, overrides := range map[cluster.Stop]string{cluster.Graceful: "maxPods: 55", cluster.Kill: "maxPods: 66"} {
		require.NoError(t, c.StopKubelet(ctx, node, how))
		assert.Equal(t, "0", c.inNode(t, "pgrep --count --exact kubelet || true"), how)
		assert.NotEmpty(t, c.inNode(t, "pgrep -f '^/witness -readiness=http'"), how)
		require.NoError(t, c.StartKubelet(ctx, node, []byte(overrides)))
		assert.Contains(t, c.kubeletConfigz(t), `"maxPods":`+overrides[len(overrides)-2:])
	}

	require.NoError(t, c.StopKubelet(ctx, node, cluster.Reboot))
	assert.Equal(t, "1", c.inNode(t, countWitnesses), "only the agent is left")
	_, err := c.pods.List(ctx, metav1.ListOptions{})
	require.NoError(t, err, "the API server stays up")
	require.NoError(t, c.StartKubelet(ctx, node, nil))
	c.awaitReady(t, "own", 1)
	assert.Contains(t, c.kubeletConfigz(t), `"maxPods":77`)

	log, err := c.KubeletLog(ctx, node, since)
	require.NoError(t, err)
	defer log.Close()
	text, err := io.ReadAll(log)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, strings.Count(string(text), `"Started kubelet"`), 3)
}
