package readiness

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/startline/startline/evidence"
)

func TestGenerateFollowsTheSeed(t *testing.T) {
	assert.Equal(t, generate(1, "f", MinSize), generate(1, "f", MinSize))
	assert.NotEqual(t, generate(1, "f", MinSize).nodes, generate(2, "f", MinSize).nodes)
}

func TestEveryFleetCanBeJudged(t *testing.T) {
	for seed := range uint64(200) {
		size := Size{Nodes: MinSize.Nodes + int(seed), Rules: MinSize.Rules + int(seed%20)}
		p := generate(seed, "f", size)
		require.Len(t, p.nodes, size.Nodes)
		require.Len(t, p.rules, size.Rules)
		seen := &evidence.Fleet{Nodes: map[string]*evidence.NodeState{}, Rules: map[string][]*evidence.Rule{}}
		for _, node := range p.nodes {
			seen.Nodes[node.Name] = node
		}
		for _, rule := range p.rules {
			rule.Observed, seen.Rules[rule.Name] = true, []*evidence.Rule{rule}
			assert.Equal(t, "f", rule.Spec.NodeSelector.MatchLabels[fleetLabel], "a rule must not reach a real node")
		}
		assert.True(t, settled(seen), "the controller must have no backlog when timing begins")

		changed := map[string]bool{}
		for _, h := range slices.Concat(p.timed, p.leaving, p.doomed, p.forgetful) {
			assert.True(t, h.rule.Blocks(seen.Nodes[h.node]) && h.rule.Taints(seen.Nodes[h.node]))
			assert.False(t, changed[h.node], "two changes of %s would race", h.node)
			changed[h.node] = true
		}
		assert.GreaterOrEqual(t, len(p.repeatable()), removalsPerRound)

		seen.Nodes[p.timed[0].node].Taints = nil
		assert.False(t, settled(seen))
	}
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test's own binary stands in for the controller's")
	}
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "crd.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	const text = "kind: CustomResourceDefinition\nmetadata:\n  name: nodereadinessrules.readiness.node.x-k8s.io\n"
	binary, err := os.Executable()
	require.NoError(t, err)
	crd := write(text)

	assert.NoError(t, Controller{}.Check())
	assert.NoError(t, Controller{binary, write("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))}.Check())
	assert.ErrorContains(t, Controller{Binary: binary}.Check(), "go together")
	assert.ErrorContains(t, Controller{CRD: crd}.Check(), "go together")
	assert.ErrorContains(t, Controller{crd, crd}.Check(), "not a Linux binary")
	assert.ErrorContains(t, Controller{binary, crd + ".absent"}.Check(), "--node-readiness-crd: open")
	assert.ErrorContains(t, Controller{binary, write(strings.Replace(text, "nodereadinessrules", "others", 1))}.Check(), "defines others")
}

func TestInstalledMetricsPort(t *testing.T) {
	for args, want := range map[string]string{
		"--leader-elect --metrics-bind-address=:8080":                "8080",
		"--metrics-bind-address 0.0.0.0:9090 --metrics-secure=false": "9090",
		"--metrics-bind-address=:8443 --metrics-secure":              "",
		"--metrics-bind-address=0":                                   "",
		"--leader-elect":                                             "",
	} {
		port, ok := plainMetricsPort(corev1.Container{Command: []string{"/manager"}, Args: strings.Fields(args)})
		assert.Equal(t, want, port, args)
		assert.Equal(t, want != "", ok, args)
	}
}

func TestInstalledVersion(t *testing.T) {
	assert.Equal(t, "v0.5.0", buildOf(corev1.Container{Image: "localhost:5000/controller:v0.5.0@sha256:0a"}).Version)
}
