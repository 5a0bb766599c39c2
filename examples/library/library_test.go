// Package library_test shows startline in another project's tests. It imports
// only public packages, so it can be copied into any module.
package library_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/providers"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/suites"
	"github.com/startline/startline/workloads"
)

// TestInOurEnvironment adds a suite to an environment that has its own cluster.
func TestInOurEnvironment(t *testing.T) {
	environment := env.NewWithConfig(envconf.NewWithKubeConfig(ourKubeconfig(t)))

	settings := suites.DefaultSettings()
	settings.Out = t.TempDir()
	// settings.Cluster.ImageRepository names where `startline push` put the
	// witness; this cluster has it already.
	settings.SLO.Quantile = 0.8
	slo, err := suites.Named("slo")
	require.NoError(t, err)
	environment.Test(t, suites.Features(t, settings, slo...)...)
}

// TestOurWorkload runs a workload and a check of our own, on a cluster that startline starts.
func TestOurWorkload(t *testing.T) {
	scenario := workloads.Scenario{
		Name:       "host-network",
		Pods:       6,
		Customize:  func(pod *corev1.Pod) { pod.Spec.HostNetwork = true },
		Thresholds: []workloads.Threshold{{Measure: workloads.MeasureStartup, Quantile: 0.5, Max: workloads.Duration(5 * time.Second)}},
	}
	readyAtOnce := checks.Check{
		ID:      "ours.ready-at-once",
		Summary: "A pod with no probe is Ready as soon as it has started.",
		Judge: checks.PerCase(checks.Witnessed, func(c *evidence.Case) checks.Finding {
			for _, pod := range c.Pods {
				if !pod.Ready.Reached() || pod.Ready.At != pod.Started.At {
					return checks.Fail("%s started before it was Ready", pod.Name).On(pod)
				}
			}
			return checks.Pass("all %d pods were Ready as they started", len(c.Pods))
		}),
	}

	settings := suites.DefaultSettings()
	settings.Out = t.TempDir()
	suites.Test(t, settings, suites.FromScenario(scenario, readyAtOnce))
}

// ourKubeconfig stands for however a project gets its cluster.
func ourKubeconfig(t *testing.T) string {
	if testing.Short() {
		t.Skip("starts a cluster")
	}
	c, err := providers.Start(t.Context(), "", cluster.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Close()) })
	path := t.TempDir() + "/kubeconfig"
	require.NoError(t, clientcmd.WriteToFile(*cluster.Kubeconfig(c), path))
	return path
}
