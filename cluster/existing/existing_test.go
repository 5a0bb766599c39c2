package existing

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/cluster"
)

func TestRefusesWhatItCannotHonour(t *testing.T) {
	t.Setenv("KUBECONFIG", "")
	_, err := Start(t.Context(), cluster.Options{Kubelet: "v1.36.8", Nodes: 3})
	assert.EqualError(t, err, `name the existing cluster with --kubeconfig, --context or $KUBECONFIG
--kubelet cannot change an existing cluster
--nodes cannot change an existing cluster; choose nodes with --node-selector`)
	assert.ErrorContains(t, Clean(t.Context(), cluster.Options{}, nil), "name the existing cluster")
}

func TestContextPicksTheCluster(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(path, []byte(`
current-context: production
contexts: [{name: production, context: {cluster: production}}, {name: test, context: {cluster: test}}]
clusters: [{name: production, cluster: {server: "https://production.invalid"}}, {name: test, cluster: {server: "https://test.invalid"}}]
`), 0o600))
	config, err := loadConfig(cluster.Options{Kubeconfig: path, Context: "test"})
	require.NoError(t, err)
	assert.Equal(t, "https://test.invalid", config.Host)

	_, err = loadConfig(cluster.Options{Kubeconfig: path, Context: "tset"})
	assert.ErrorContains(t, err, `contexts ["production" "test"]`)
	_, err = loadConfig(cluster.Options{Kubeconfig: path + "-missing"})
	assert.ErrorIs(t, err, os.ErrNotExist)
}
