//go:build linux

package local_test

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/local"
)

func TestOptionsAreRefusedTogether(t *testing.T) {
	err := local.Prepare(t.Context(), cluster.Options{NodeImage: "image", Context: "context", Nodes: -1, Simulated: true, Kubelet: "1.36.8"})
	for _, flag := range []string{"--node-image", "--context", "--nodes", "--kubelet"} {
		assert.ErrorContains(t, err, flag)
	}
}

// TestPrepare also fills the cache for hack/cgroup2.sh.
func TestPrepare(t *testing.T) {
	needsCluster(t)
	for _, options := range []cluster.Options{{}, {Simulated: true}} {
		require.NoError(t, local.Prepare(t.Context(), options))
		var progress strings.Builder
		options.Progress = &progress
		require.NoError(t, local.Prepare(t.Context(), options))
		assert.Empty(t, progress.String(), "nothing is built twice")
	}
}

func TestFailedStartSaysWhy(t *testing.T) {
	needsCluster(t)
	dir := t.TempDir()
	for want, options := range map[string]cluster.Options{
		`unknown field "maxPod"`: {KubeletConfig: writeFile(t, dir, "typo.yaml", "maxPod: 5\n")},
		"NoSuchGate":             {FeatureGates: map[string]bool{"NoSuchGate": true}},
		"is no OCI runtime":      {Runc: writeFile(t, dir, "runc", "#!/bin/sh\n")},
	} {
		_, err := local.Start(t.Context(), options)
		assert.ErrorContains(t, err, want)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := local.Start(ctx, cluster.Options{})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Empty(t, footprintOf(t, os.Getpid()).processes())
}

func TestSimulated(t *testing.T) {
	c := start(t, cluster.Options{Simulated: true, Nodes: 20})
	assert.True(t, c.Info().Simulated)
	assert.NotImplements(t, (*cluster.KubeletControl)(nil), c.Cluster)
	assert.NotImplements(t, (*cluster.KubeletLogs)(nil), c.Cluster)
	assert.NotImplements(t, (*cluster.ImageHost)(nil), c.Cluster)

	spec := c.podSpec("node-20")
	spec.InitContainers = append(spec.InitContainers, spec.Containers[0])
	spec.InitContainers[0].Name = "init"
	pod := c.run(t, spec)
	assert.NotNil(t, pod.Status.InitContainerStatuses[0].State.Terminated)
	pods := c.CoreV1().Pods(pod.Namespace)
	require.NoError(t, pods.Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
	eventually(t, func(collect *assert.CollectT) {
		_, err := pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
		assert.ErrorContains(collect, err, "not found")
	})
}

// BenchmarkStart times Start with a warm cache, against a target of 3.3 s on
// two cores. The first pod's time shows that nothing was left to finish later.
func BenchmarkStart(b *testing.B) {
	needsCluster(b)
	require.NoError(b, local.Prepare(b.Context(), cluster.Options{}))
	var firstPod time.Duration
	for b.Loop() {
		c := start(b, cluster.Options{})
		b.StopTimer()
		began := time.Now()
		c.run(b, c.podSpec("node-1"))
		firstPod += time.Since(began)
		require.NoError(b, c.Close())
		b.StartTimer()
	}
	b.ReportMetric(firstPod.Seconds()/float64(b.N), "first-pod-s/op")
}

// BenchmarkClose times Close with 100 pods running.
func BenchmarkClose(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		c := start(b, cluster.Options{})
		var pods sync.WaitGroup
		for range 100 {
			pods.Go(func() { c.run(b, c.podSpec("node-1")) })
			time.Sleep(200 * time.Millisecond)
		}
		pods.Wait()
		b.StartTimer()
		require.NoError(b, c.Close())
	}
}
