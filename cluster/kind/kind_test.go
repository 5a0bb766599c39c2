package kind

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/startline/startline/cluster"
)

func withNoEngine(t *testing.T) {
	t.Setenv("PATH", "")
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "")
	t.Setenv("STARTLINE_CACHE", t.TempDir())
}

func TestBadOptionsAreReportedTogether(t *testing.T) {
	withNoEngine(t)
	_, err := Start(t.Context(), cluster.Options{
		Simulated: true, Context: "mine", Nodes: 65, Kubernetes: t.TempDir(),
		KubeletConfig: "absent.yaml", Runc: "absent", LoadImages: []string{"absent.tar"},
	})
	for _, want := range []string{"--provider local", "--provider existing", "--nodes", "--kubernetes", "--kubelet-config", "--runc", "--load-image"} {
		assert.ErrorContains(t, err, want)
	}
}

func TestNoEngine(t *testing.T) {
	withNoEngine(t)
	_, err := Start(t.Context(), cluster.Options{})
	assert.ErrorContains(t, err, "needs Docker or Podman")
	var progress strings.Builder
	assert.NoError(t, Clean(&progress))
	assert.Empty(t, progress.String())
}

func TestNodeImage(t *testing.T) {
	for want, options := range map[string]cluster.Options{
		defaults.Image:         {},
		"kindest/node:v1.35.1": {Kubernetes: "1.35.1"},
		"kindest/node:v1.36.0": {Kubernetes: "v1.36.0"},
		"mine:v1":              {NodeImage: "mine:v1", Kubernetes: "v1.36.0"},
	} {
		image, err := nodeImage(options)
		require.NoError(t, err)
		assert.Equal(t, want, image)
	}
}

func TestCheckVersion(t *testing.T) {
	var p plan
	assert.NoError(t, p.checkVersion("v1.37.0"))
	p.Kubernetes = "1.37.0"
	assert.NoError(t, p.checkVersion("v1.37.0"))
	assert.ErrorContains(t, p.checkVersion("v1.37.2"), "has v1.37.2")
	p.kubelet.Version = "v1.38.0"
	assert.ErrorContains(t, p.checkVersion("v1.37.0"), "--node-image")
}

func TestRebootSparesOnlyTheControlPlane(t *testing.T) {
	const listing = `    1     0 systemd
   10     1 containerd-shim
   11    10 pause
   12    10 etcd
   20     1 containerd-shim
   21    20 pause
   22    20 etcd
   23    22 a child
   30     0 witness`
	assert.ElementsMatch(t, []string{"20", "21", "22", "23"}, podProcesses(listing, []string{"12"}))
}

func TestOurClusters(t *testing.T) {
	const listing = `kind-control-plane exited
startline-demo-control-plane exited
startline-aaaaaaaa-control-plane Exited (0) 2 minutes ago
startline-bbbbbbbb-worker2 running
startline-bbbbbbbb-control-plane exited
startline-cccccccc-control-plane created`
	assert.Equal(t, map[string]bool{"startline-aaaaaaaa": true, "startline-bbbbbbbb": false, "startline-cccccccc": false}, ourClusters(listing))
}

func TestOnlyADeadRunIsTakenOver(t *testing.T) {
	withNoEngine(t)
	takeOver := func(name string, nodesExited bool) bool {
		claim, err := claimOf(name)
		require.NoError(t, err)
		defer claim.lock.Close()
		return claim.takeOver(nodesExited)
	}
	run, err := newClaim()
	require.NoError(t, err)
	assert.Regexp(t, ourNode, run.name+"-control-plane")
	assert.False(t, takeOver(run.name, true), "a live run")
	require.NoError(t, run.lock.Close())
	assert.True(t, takeOver(run.name, false), "a dead run")
	assert.False(t, takeOver("another-users", false))
	assert.True(t, takeOver("another-users", true))
}
