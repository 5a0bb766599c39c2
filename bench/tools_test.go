//go:build linux

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// load is plain pods at a steady rate, on a cluster that is already there. No tool
// holds them to a limit: it is the tool that is measured.
type load struct {
	Pods, Rate        int
	Image, Kubeconfig string
	// Leave spares a peer the removal of the pods.
	Leave bool
}

// tool creates a load's pods, times them, and removes them.
type tool struct {
	name, path string
	// args runs in a folder that has the files of testdata, filled in.
	args func(load) []string
	// onSimulated are its exit statuses after a whole load on nodes that send no events.
	onSimulated []int
	// median reads the median startup, in seconds, from the reports in that folder.
	median func(b *testing.B, dir string) float64
}

var clusterLoader = tool{
	name: "clusterloader2", path: os.Getenv("CLUSTERLOADER2"), median: clusterLoaderMedian,
	args: func(l load) []string {
		return []string{"--provider=skeleton", "--kubeconfig", l.Kubeconfig, "--testconfig=clusterloader2.yaml", "--report-dir=reports", "--enable-exec-service=false"}
	},
}

// tools returns startline, and each peer with the binary that a variable names.
func tools(b *testing.B) []tool {
	return []tool{{
		name: "startline", path: buildCommand(b), median: startlineMedian,
		args: func(l load) []string {
			return []string{"run", "slo", "--provider=existing", "--kubeconfig", l.Kubeconfig, "--out=reports",
				"--slo-limit=10m", "--slo-budget=10m", fmt.Sprint("--slo-pods=", l.Pods), fmt.Sprint("--slo-rate=", l.Rate)}
		},
	}, clusterLoader, {
		name: "kube-burner", path: os.Getenv("KUBE_BURNER"), median: kubeBurnerMedian,
		// It waits seconds for each pod's Started event, and so times only a few.
		onSimulated: []int{4},
		args: func(l load) []string {
			return []string{"init", "--kubeconfig", l.Kubeconfig, "--config=kube-burner.yaml"}
		},
	}}
}

func (t tool) require(b *testing.B) {
	if t.path == "" {
		b.Skip("name its binary: see docs/performance.md")
	}
}

func (t tool) run(b *testing.B, on cluster.Cluster, l load) (c cost, dir string) {
	dir = b.TempDir()
	l.Image, l.Kubeconfig = on.Info().WitnessImage, filepath.Join(dir, "kubeconfig")
	require.NoError(b, clientcmd.WriteToFile(*cluster.Kubeconfig(on), l.Kubeconfig))
	// The peers' files are templates of their own, so ours has other brackets.
	for _, file := range template.Must(template.New("").Delims("[[", "]]").ParseGlob("testdata/*.yaml")).Templates() {
		filled, err := os.Create(filepath.Join(dir, file.Name()))
		require.NoError(b, err)
		require.NoError(b, file.Execute(filled, l))
		require.NoError(b, filled.Close())
	}
	cmd := exec.CommandContext(b.Context(), t.path, t.args(l)...)
	cmd.Dir = dir
	var excused []int
	if on.Info().Simulated {
		excused = t.onSimulated
	}
	return measure(b, cmd, excused...), filepath.Join(dir, "reports")
}

func startlineMedian(b *testing.B, dir string) float64 {
	result, err := results.Load(dir)
	require.NoError(b, err)
	for _, measure := range result.Measures {
		if measure.Name == workloads.MeasureStartup {
			return measure.P50
		}
	}
	b.Fatal("the run has no startup")
	return 0
}

func clusterLoaderMedian(b *testing.B, dir string) float64 {
	report := readJSON[struct {
		DataItems []struct {
			Data   struct{ Perc50 float64 }
			Labels struct{ Metric string }
		}
	}](b, dir, "PodStartupLatency_*.json")
	for _, item := range report.DataItems {
		if item.Labels.Metric == "pod_startup" {
			return item.Data.Perc50 / 1000
		}
	}
	b.Fatal("the report has no pod_startup")
	return 0
}

func kubeBurnerMedian(b *testing.B, dir string) float64 {
	for _, quantiles := range readJSON[[]struct {
		QuantileName string
		P50          float64
	}](b, dir, "podLatencyQuantilesMeasurement-*.json") {
		if quantiles.QuantileName == "Ready" {
			return quantiles.P50 / 1000
		}
	}
	b.Fatal("the report has no Ready")
	return 0
}

func readJSON[T any](b *testing.B, dir, pattern string) (value T) {
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(b, err)
	require.Len(b, files, 1, pattern)
	text, err := os.ReadFile(files[0])
	require.NoError(b, err)
	require.NoError(b, json.Unmarshal(text, &value))
	return value
}
