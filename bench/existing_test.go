//go:build linux

package bench

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/montanaflynn/stats"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/existing"
	"github.com/startline/startline/cluster/local"
)

// eachTool gives each tool that is at hand a cluster of its own.
func eachTool(b *testing.B, options cluster.Options, l load, run func(*testing.B, cluster.Cluster, tool, load)) {
	for _, t := range tools(b) {
		b.Run(t.name, func(b *testing.B) {
			t.require(b)
			c, err := local.Start(b.Context(), options)
			require.NoError(b, err)
			b.Cleanup(func() { assert.NoError(b, c.Close()) })
			// A new node takes some seconds to list its images, which is no tool's time.
			_, err = existing.FromConfig(b.Context(), c.RESTConfig(), cluster.Options{})
			require.NoError(b, err)
			for b.Loop() {
				run(b, c, t, l)
			}
		})
	}
}

// BenchmarkExisting times 100 pods at 5 a second until the tool has ended,
// clean-up included, and sets its figures beside those of a watch of our own.
func BenchmarkExisting(b *testing.B) {
	eachTool(b, cluster.Options{}, load{Pods: 100, Rate: 5}, func(b *testing.B, c cluster.Cluster, t tool, l load) {
		watched := watchStartups(b, c, l.Pods)
		cost, dir := t.run(b, c, l)
		seen := <-watched
		startups := seen.startups
		require.Len(b, startups, l.Pods)

		var all, differences []float64
		for _, seconds := range startups {
			all = append(all, seconds)
		}
		b.ReportMetric(cost.cpu.Seconds(), "cpu-s")
		b.ReportMetric(cost.peakMiB, "peak-MiB")
		b.ReportMetric(cost.cpuBy(seen.lastStart), "measuring-cpu-s")
		b.ReportMetric(seen.gone.Sub(seen.firstDeletion).Seconds(), "node-deleting-s")
		b.ReportMetric(seen.gone.Sub(cost.began).Seconds(), "pods-gone-s")
		b.ReportMetric(1000*math.Abs(t.median(b, dir)-median(b, all)), "p50-error-ms")
		if t.name == "startline" {
			for pod, seconds := range reportedStartups(b, dir) {
				differences = append(differences, math.Abs(seconds-startups[pod]))
			}
			b.ReportMetric(1000*median(b, differences), "pod-error-ms")
		}
	})
}

// BenchmarkSimulated follows 20,000 pods on 1,000 simulated nodes.
func BenchmarkSimulated(b *testing.B) {
	eachTool(b, cluster.Options{Simulated: true, Nodes: 1000}, load{Pods: 20_000, Rate: 100, Leave: true}, func(b *testing.B, c cluster.Cluster, t tool, l load) {
		cost, dir := t.run(b, c, l)
		b.ReportMetric(cost.cpu.Seconds(), "cpu-s")
		b.ReportMetric(cost.peakMiB, "peak-MiB")
		if t.name == "startline" {
			require.Len(b, reportedStartups(b, dir), l.Pods)
		}
	})
}

// sighting is each pod's startup in seconds, and when the load's stages ended.
type sighting struct {
	startups                       map[string]float64
	lastStart, firstDeletion, gone time.Time
}

// watchStartups shares no code with the harness. It times each pod from its
// first event until it runs, and delivers the times once all the pods are gone.
func watchStartups(b *testing.B, c cluster.Cluster, pods int) <-chan sighting {
	events, err := corev1client.NewForConfigOrDie(c.RESTConfig()).Pods(metav1.NamespaceAll).Watch(b.Context(), metav1.ListOptions{})
	require.NoError(b, err)
	done := make(chan sighting, 1)
	go func() {
		defer events.Stop()
		added, seen := map[string]time.Time{}, sighting{startups: map[string]float64{}}
		for event := range events.ResultChan() {
			pod, _ := event.Object.(*corev1.Pod)
			switch {
			case event.Type == watch.Added:
				added[pod.Name] = time.Now()
			case event.Type == watch.Modified && pod.Status.Phase == corev1.PodRunning && seen.startups[pod.Name] == 0:
				seen.startups[pod.Name], seen.lastStart = time.Since(added[pod.Name]).Seconds(), time.Now()
			case event.Type == watch.Modified && pod.DeletionTimestamp != nil && seen.firstDeletion.IsZero():
				seen.firstDeletion = time.Now()
			case event.Type == watch.Deleted:
				pods, seen.gone = pods-1, time.Now()
			}
			if pods == 0 {
				break
			}
		}
		done <- seen
	}()
	return done
}

// reportedStartups reads pods.csv.
func reportedStartups(b *testing.B, dir string) map[string]float64 {
	file, err := os.Open(filepath.Join(dir, "pods.csv"))
	require.NoError(b, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	require.NoError(b, err)
	name, startup := slices.Index(rows[0], "name"), slices.Index(rows[0], "startup")
	startups := map[string]float64{}
	for _, row := range rows[1:] {
		startups[row[name]], err = strconv.ParseFloat(row[startup], 64)
		require.NoError(b, err)
	}
	return startups
}

func median(b *testing.B, values []float64) float64 {
	value, err := stats.PercentileNearestRank(values, 50)
	require.NoError(b, err)
	return value
}
