//go:build linux

package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/startline/startline/cluster/local"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/images"
	"github.com/startline/startline/results"
)

func needsCluster(t *testing.T) {
	t.Helper()
	if testing.Short() || !local.Available() {
		t.Skip("starts a local cluster")
	}
}

// background is a command in a process of its own.
type background struct {
	*exec.Cmd
	output bytes.Buffer
}

func launch(t *testing.T, args ...string) *background {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	b := &background{Cmd: exec.CommandContext(t.Context(), self, args...)}
	b.Env, b.Stdout, b.Stderr = append(os.Environ(), asCommand+"=1"), &b.output, &b.output
	require.NoError(t, b.Start())
	return b
}

func (b *background) stop(t *testing.T, signal syscall.Signal) int {
	t.Helper()
	require.NoError(t, b.Process.Signal(signal))
	_ = b.Wait()
	return b.ProcessState.ExitCode()
}

// launchLongRun returns once the run has seen a pod start.
func launchLongRun(t *testing.T, flags ...string) (*background, string) {
	t.Helper()
	out := t.TempDir()
	run := launch(t, append([]string{"run", "slo", "--slo-pods", "100", "--slo-rate", "1", "--out", out}, flags...)...)
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(filepath.Join(out, evidence.FileName))
		return bytes.Contains(text, []byte(`"started":true`))
	}, time.Minute, 20*time.Millisecond)
	return run, out
}

func load(t *testing.T, dir string) *results.Result {
	t.Helper()
	result, err := results.Load(dir)
	require.NoError(t, err)
	return result
}

func TestAKilledRunCanBeJudgedAndCleanedBesideALiveOne(t *testing.T) {
	needsCluster(t)
	killed, killedDir := launchLongRun(t)
	live, liveDir := launchLongRun(t)
	killed.stop(t, syscall.SIGKILL)

	status, output := startline(t, "check", killedDir)
	assert.Equal(t, results.ExitInconclusive, status, output)
	assert.Contains(t, load(t, killedDir).Incomplete, "killed")
	assert.NotEmpty(t, load(t, killedDir).Measures)

	status, output = startline(t, "clean")
	assert.Equal(t, results.ExitOK, status, output)

	assert.Equal(t, results.ExitInconclusive, live.stop(t, syscall.SIGINT), "%s", &live.output)
	result := load(t, liveDir)
	assert.Contains(t, result.Incomplete, "interrupt")
	assert.Zero(t, result.Count(results.Fail), "clean must not have touched it")
	assert.NotEmpty(t, result.Measures)
}

func TestAComparisonCatchesASlowRuntime(t *testing.T) {
	needsCluster(t)
	runc, err := exec.LookPath("runc")
	require.NoError(t, err)
	slow := write(t, "slow-runc", "#!/bin/sh\ncase \" $* \" in *\" create \"*) sleep 0.25 ;; esac\nexec "+runc+" \"$@\"\n")
	require.NoError(t, os.Chmod(slow, 0o700))
	status, output := startline(t, "compare", "slo", "--head", "runc="+slow, "--slo-pods", "1", "--out", t.TempDir())
	assert.Equal(t, results.ExitFailed, status, output)
	assert.Regexp(t, `startup regressed by .* \(container-start`, output)
}

func TestAKubeletThatIsNoneIsASetUpError(t *testing.T) {
	needsCluster(t)
	truth, err := exec.LookPath("true")
	require.NoError(t, err)
	for _, kubelet := range []string{write(t, "kubelet", "not a program"), truth} {
		status, output := startline(t, "run", "slo", "--kubelet", kubelet, "--out", t.TempDir())
		assert.Equal(t, results.ExitUsage, status, output)
		assert.Contains(t, output, kubelet)
	}
}

func TestUsersOwnPodsAreExplainedAndTheirSecretsStayOut(t *testing.T) {
	needsCluster(t)
	witness, err := images.Witness(t.Context(), runtime.GOARCH)
	require.NoError(t, err)
	const secret = "hunter2-is-private"
	manifest := write(t, "app.yaml", strings.NewReplacer("IMAGE", witness.Ref, "SECRET", secret).Replace(`
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {KEY: SECRET}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        - name: web
          image: IMAGE
          args: [-startup=http]
          env: [{name: PASSWORD, value: SECRET}]
          envFrom: [{secretRef: {name: keys}}]
          startupProbe: {httpGet: {port: 8081}, initialDelaySeconds: 2, periodSeconds: 3}
---
apiVersion: v1
kind: Pod
metadata: {name: broken}
spec:
  restartPolicy: Never
  containers:
    - {name: app, image: IMAGE, command: [/absent, $(PASSWORD)], env: [{name: PASSWORD, value: SECRET}]}
`))
	out := t.TempDir()
	status, output := startline(t, "run", "-f", manifest, "--out", out)
	assert.Equal(t, results.ExitFailed, status, output)
	assert.Contains(t, output, "waiting for the first startup probe: lower periodSeconds (3)")
	assert.Contains(t, output, "3 of 3 pods never started")
	require.NoError(t, filepath.WalkDir(out, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		for _, private := range []string{secret, "PRIVATE KEY", "eyJhbGci"} {
			assert.False(t, bytes.Contains(text, []byte(private)), "%s holds %s", path, private)
		}
		return err
	}))
}

func TestAnExistingClusterIsLeftAsItWas(t *testing.T) {
	needsCluster(t)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	up := launch(t, "up", "--nodes", "2", "--kubeconfig", kubeconfig)
	require.Eventually(t, func() bool { _, err := os.Stat(kubeconfig); return err == nil }, time.Minute, 20*time.Millisecond)
	before := inventory(t, kubeconfig)
	existing := []string{"--provider", "existing", "--kubeconfig", kubeconfig}

	scenario := write(t, "s.yaml", "apiVersion: startline/v1\nkind: Scenario\nname: shared\npods: 2\nmatrix: {priority: [100], kubeletRestart: [none, kill]}\n")
	out := t.TempDir()
	status, output := startline(t, append([]string{"run", "-f", scenario, "--out", out}, existing...)...)
	assert.Equal(t, results.ExitOK, status, output)
	assert.True(t, slices.ContainsFunc(load(t, out).Checks, func(check results.Check) bool {
		return check.Verdict == results.Skip && strings.Contains(check.Message, "cannot be restarted")
	}), output)
	assert.Equal(t, before, inventory(t, kubeconfig))

	run, dir := launchLongRun(t, existing...)
	assert.Equal(t, results.ExitInconclusive, run.stop(t, syscall.SIGTERM), "%s", &run.output)
	assert.Contains(t, load(t, dir).Incomplete, "terminated")
	assert.Equal(t, before, inventory(t, kubeconfig))

	assert.Equal(t, results.ExitOK, up.stop(t, syscall.SIGINT), "%s", &up.output)
	assert.NoFileExists(t, kubeconfig)
}

// inventory names the cluster's namespaces, pods and priority classes.
func inventory(t *testing.T, kubeconfig string) []string {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	var names []string
	for _, resource := range []schema.GroupVersionResource{
		{Version: "v1", Resource: "namespaces"}, {Version: "v1", Resource: "pods"},
		{Group: "scheduling.k8s.io", Version: "v1", Resource: "priorityclasses"},
	} {
		list, err := metadata.NewForConfigOrDie(config).Resource(resource).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		for _, item := range list.Items {
			names = append(names, resource.Resource+"/"+item.Name)
		}
	}
	return names
}
