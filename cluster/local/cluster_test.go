//go:build linux

package local_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/local"
	"github.com/startline/startline/internal/images"
	"github.com/startline/startline/internal/witness"
)

func TestCluster(t *testing.T) {
	needsCluster(t)
	// A node has a /var/lib of its own, so this is the hardest place for a wrapper.
	dir, err := os.MkdirTemp("/var/lib", "startline-test-")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	host := hostState(t)
	c := start(t, cluster.Options{
		Nodes:         2,
		LogDir:        filepath.Join(dir, "logs"),
		Runc:          writeFile(t, dir, "wrapper", "#!/bin/sh\necho \"$*\" >>\"$0.calls\"\nPATH=$PATH:/usr/sbin exec runc \"$@\"\n"),
		KubeletConfig: writeFile(t, dir, "kubelet.yaml", "maxPods: 77\n"),
		FeatureGates:  map[string]bool{"ContextualLogging": false},
		LoadImages:    []string{writeImage(t, dir)},
	})

	t.Run("pods", c.testPods)
	t.Run("options", c.testOptions)
	t.Run("job", c.testJob)
	t.Run("registry", c.testRegistry)
	t.Run("loaded-image", c.testLoadedImage)
	t.Run("access", c.testAccess)
	t.Run("program", c.testProgram)
	t.Run("restart", c.testRestart)
	t.Run("namespace-gone", c.testNamespaceGone)
	t.Run("api-restart", c.testAPIRestart)
	assert.Empty(t, c.Crashed(), "a stop that was asked for is no crash")
	t.Run("crash", c.testCrash)

	calls, _ := os.ReadFile(filepath.Join(dir, "wrapper.calls"))
	assert.Contains(t, string(calls), " create ")
	assert.FileExists(t, filepath.Join(dir, "logs", "kubelet-node-2.log"))
	assert.Equal(t, host, hostState(t))
	left := footprintOf(t, os.Getpid())
	require.Contains(t, left.processes(), "kubelet")
	require.NoError(t, c.Close())
	assert.Empty(t, left.processes())
	assert.Empty(t, left.cgroups())
}

func (c testCluster) testPods(t *testing.T) {
	require.Equal(t, []string{"node-1", "node-2"}, c.Info().Nodes)
	for i, node := range c.Info().Nodes {
		spec := c.podSpec(node, "-readiness=http")
		spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("500m"), "memory": resource.MustParse("64Mi")}
		pod := c.run(t, spec)
		assert.Contains(t, pod.Status.PodIP, fmt.Sprintf("10.%d.", i+1))

		eventually(t, func(collect *assert.CollectT) {
			log, err := c.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(t.Context())
			require.NoError(collect, err)
			assert.Contains(collect, string(log), " start true")
		})
		exec, err := remotecommand.NewWebSocketExecutor(c.RESTConfig(), http.MethodGet, c.CoreV1().RESTClient().Get().
			Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
			Param("command", witness.Path).Param("command", "nonsense").Param("stderr", "true").URL().String())
		require.NoError(t, err)
		var stderr bytes.Buffer
		assert.ErrorContains(t, exec.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stderr: &stderr}), "exit code 1")
		assert.Contains(t, stderr.String(), "nonsense")

		// A kubelet can hold a pod's sample back until another pod's event.
		c.run(t, c.podSpec(node))
		const observed = "Observed pod startup duration"
		eventually(t, func(collect *assert.CollectT) {
			assert.Contains(collect, c.kubeletLog(t.Context(), collect, node, time.Time{}), observed)
		})
		assert.Contains(t, c.fromKubelet(t.Context(), t, node, "logs/kubelet.log"), observed)
		assert.Contains(t, c.fromKubelet(t.Context(), t, node, "metrics"), "kubelet_pod_start_total_duration_seconds_count")
	}
}

func (c testCluster) testOptions(t *testing.T) {
	config := c.fromKubelet(t.Context(), t, "node-1", "configz")
	assert.Contains(t, config, `"maxPods":77`)
	assert.Contains(t, config, `"ContextualLogging":false`)
	metrics, err := c.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
	require.NoError(t, err)
	assert.Regexp(t, `kubernetes_feature_enabled\{name="ContextualLogging".*\} 0`, string(metrics))
	assert.Len(t, c.Info().Components["kubelet"].SHA256, 64)
}

const namespace = "fresh"

// testJob needs most of the controllers that runs rely on.
func (c testCluster) testJob(t *testing.T) {
	_, err := c.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
	require.NoError(t, err)
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "job"}}
	job.Spec.Template.Spec = c.podSpec("node-2", "-run=0s")
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	_, err = c.BatchV1().Jobs(namespace).Create(t.Context(), job, metav1.CreateOptions{})
	require.NoError(t, err)
	awaitPods := func(want int) {
		eventually(t, func(collect *assert.CollectT) {
			pods, err := c.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Succeeded"})
			require.NoError(collect, err)
			assert.Len(collect, pods.Items, want)
		})
	}
	awaitPods(1)
	require.NoError(t, c.BatchV1().Jobs(namespace).Delete(t.Context(), job.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
	awaitPods(0)
	require.NoError(t, c.CoreV1().Namespaces().Delete(t.Context(), namespace, metav1.DeleteOptions{}))
}

// testNamespaceGone comes well after testJob, since the controller waits 5 s.
func (c testCluster) testNamespaceGone(t *testing.T) {
	eventually(t, func(collect *assert.CollectT) {
		_, err := c.CoreV1().Namespaces().Get(t.Context(), namespace, metav1.GetOptions{})
		assert.True(collect, apierrors.IsNotFound(err))
	})
}

func (c testCluster) testRegistry(t *testing.T) {
	host := c.Cluster.(cluster.ImageHost)
	base, err := images.Witness(t.Context(), runtime.GOARCH)
	require.NoError(t, err)
	pulls := make(chan images.Request, 10)
	registry := images.NewRegistry(base, 1, func(request images.Request) {
		if request.Complete {
			pulls <- request
		}
	})
	ref, err := registry.Add(images.Spec{Name: "small", Size: 1 << 10})
	require.NoError(t, err)
	listener, err := host.ListenRegistry(t.Context())
	require.NoError(t, err)
	defer listener.Close()
	go func() { _ = http.Serve(listener, registry) }()
	_, err = host.ListenRegistry(t.Context())
	assert.Error(t, err, "only one listener at a time")

	for _, node := range c.Info().Nodes {
		c.run(t, withImage(c.podSpec(node), ref, corev1.PullAlways))
	}
	assert.Len(t, pulls, 2)

	require.NoError(t, host.RemoveImages(t.Context(), []string{ref, cluster.RegistryAddress + "/missing:1"}))
	pod := c.create(t, withImage(c.podSpec("node-2"), ref, corev1.PullNever))
	eventually(t, func(collect *assert.CollectT) {
		now, err := c.CoreV1().Pods(pod.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{})
		require.NoError(collect, err)
		assert.Contains(collect, now.Status.String(), "ErrImageNeverPull")
	})
}

const loadedImage = "example.com/loaded:1"

func (c testCluster) testLoadedImage(t *testing.T) {
	c.run(t, withImage(c.podSpec("node-2"), loadedImage, corev1.PullNever))
}

func writeImage(t *testing.T, dir string) string {
	base, err := images.Witness(t.Context(), runtime.GOARCH)
	require.NoError(t, err)
	image, err := images.Sized(base, 1, "loaded", 1<<10)
	require.NoError(t, err)
	image.Ref = loadedImage
	var archive bytes.Buffer
	require.NoError(t, image.WriteArchive(&archive))
	return writeFile(t, dir, "image.tar", archive.String())
}

func withImage(spec corev1.PodSpec, ref string, policy corev1.PullPolicy) corev1.PodSpec {
	spec.Containers[0].Image, spec.Containers[0].ImagePullPolicy = ref, policy
	return spec
}

// testAccess goes through the relay, as another process of the host would.
func (c testCluster) testAccess(t *testing.T) {
	config := c.RESTConfig()
	config.Dial = nil
	list := func(config *rest.Config) error {
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
		return err
	}
	assert.Contains(t, config.Host, "https://127.0.0.1:")
	assert.NoError(t, list(config))
	assert.True(t, apierrors.IsUnauthorized(list(rest.AnonymousClientConfig(config))))
	config.Impersonate.UserName = "nobody"
	assert.True(t, apierrors.IsForbidden(list(config)))
}

func (c testCluster) testProgram(t *testing.T) {
	host := c.Cluster.(cluster.ProgramHost)
	binary, err := witness.Binary(t.Context(), runtime.GOARCH)
	require.NoError(t, err)
	server, err := host.StartProgram(t.Context(), cluster.Program{Name: "server", Binary: binary, Args: []string{"-readiness=tcp"}})
	require.NoError(t, err)
	eventually(t, func(collect *assert.CollectT) {
		conn, err := host.DialProgram(t.Context(), witness.Port("readiness"))
		require.NoError(collect, err)
		conn.Close()
	})
	require.NoError(t, server.Stop())
	assert.Empty(t, server.Exited())

	const script = "/etc/startline-test/script"
	program := cluster.Program{Name: "startline-test", Binary: "/bin/sh", Args: []string{script},
		Files: map[string][]byte{script: []byte(`test -s "$KUBECONFIG" && echo last words; exit 3`)}}
	brief, err := host.StartProgram(t.Context(), program)
	require.NoError(t, err)
	assert.EqualError(t, <-brief.Exited(), "startline-test ended (exit status 3):\n    last words")
	assert.NoFileExists(t, script)

	program.Name = "other"
	_, err = host.StartProgram(t.Context(), program)
	assert.ErrorContains(t, err, "is not below /etc/other/")
}

func (c testCluster) testRestart(t *testing.T) {
	const node = "node-1"
	control := c.Cluster.(cluster.KubeletControl)
	pod := c.run(t, c.podSpec(node))
	assert.ErrorContains(t, control.StartKubelet(t.Context(), node, nil), "already running")
	assert.ErrorContains(t, control.StopKubelet(t.Context(), "node-9", cluster.Kill), "no node")

	for _, step := range []struct {
		how                cluster.Stop
		overrides, maxPods string
		restarts           int32
	}{
		{cluster.Graceful, "maxPods: 55", "55", 0},
		{cluster.Kill, "", "77", 0},
		{cluster.Reboot, "", "77", 1},
	} {
		since := time.Now()
		require.NoError(t, control.StopKubelet(t.Context(), node, step.how))
		require.NoError(t, control.StartKubelet(t.Context(), node, []byte(step.overrides)))
		c.run(t, c.podSpec(node))
		c.awaitRunning(t, pod, step.restarts)
		assert.Contains(t, c.fromKubelet(t.Context(), t, node, "configz"), `"maxPods":`+step.maxPods)
		assert.Contains(t, c.kubeletLog(t.Context(), t, node, since), "Started kubelet")
	}
}

func (c testCluster) testAPIRestart(t *testing.T) {
	watch, err := c.CoreV1().Namespaces().Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.NoError(t, c.Cluster.(*local.Cluster).RestartAPIServer(t.Context()))
	for range watch.ResultChan() { // it ends only if the watch was cut
	}
	_, err = c.CoreV1().Nodes().Get(t.Context(), "node-2", metav1.GetOptions{})
	assert.NoError(t, err)
}

func (c testCluster) testCrash(t *testing.T) {
	control := c.Cluster.(cluster.KubeletControl)
	require.NoError(t, control.StopKubelet(t.Context(), "node-2", cluster.Kill))
	require.NoError(t, control.StartKubelet(t.Context(), "node-2", []byte("featureGates: {NoSuchGate: true}")))
	err := <-c.Crashed()
	assert.ErrorContains(t, err, "kubelet-node-2 ended")
	assert.ErrorContains(t, err, "NoSuchGate")
}
