//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/kind"
)

// BenchmarkVerdict times a run from no cluster until its reports are written and all is gone.
func BenchmarkVerdict(b *testing.B) {
	command := buildCommand(b)
	for _, run := range []struct {
		name string
		args []string
	}{
		{"100-pods-in-20s", []string{"slo", "--slo-pods=100", "--slo-rate=5"}},
		{"quick-profile", nil},
		{"p99", []string{"slo", "--profile=full"}},
	} {
		b.Run(run.name, func(b *testing.B) {
			for b.Loop() {
				measure(b, exec.CommandContext(b.Context(), command, append([]string{"run", "--out", b.TempDir()}, run.args...)...))
			}
		})
	}
}

// BenchmarkKindAndClusterLoader2 is what users would run for BenchmarkVerdict's 100 pods.
func BenchmarkKindAndClusterLoader2(b *testing.B) {
	clusterLoader.require(b)
	image := os.Getenv("STARTLINE_NODE_IMAGE")
	if image == "" {
		b.Skip("name a node image in STARTLINE_NODE_IMAGE")
	}
	for b.Loop() {
		began := time.Now()
		c, err := kind.Start(b.Context(), cluster.Options{NodeImage: image})
		require.NoError(b, err)
		b.Cleanup(func() { assert.NoError(b, c.Close()) })
		b.ReportMetric(time.Since(began).Seconds(), "ready-s")
		clusterLoader.run(b, c, load{Pods: 100, Rate: 5, Leave: true})
		require.NoError(b, c.Close())
	}
}

// BenchmarkGoTest sets `go test` beside the command, on the slo suite's usual pods
// and on ten times as many. Simulated nodes take them in 1.2 s and in 12 s.
func BenchmarkGoTest(b *testing.B) {
	command := buildCommand(b)
	goTest := []string{"go", "test", "../suites", "-run=TestSuites/slo"}
	measure(b, exec.CommandContext(b.Context(), "go", "test", "../suites", "-run=^$"))
	for _, pods := range []int{60, 600} {
		for name, words := range map[string][]string{"go-test": goTest, "command": {command, "run", "slo"}} {
			b.Run(fmt.Sprintf("pods=%d/%s", pods, name), func(b *testing.B) {
				for b.Loop() {
					cmd := exec.CommandContext(b.Context(), words[0], words[1:]...)
					cmd.Args = append(cmd.Args, "--simulated", "--nodes=10", "--slo-rate=50", fmt.Sprint("--slo-pods=", pods), "--out="+b.TempDir())
					measure(b, cmd)
				}
			})
		}
	}
}
