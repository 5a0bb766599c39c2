package gates

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "kueue.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTheUsersFileIsLaidOverTheShippedLimits(t *testing.T) {
	const example = "../../../examples/kueue/throttled.yaml"
	config, err := configuration(example)
	require.NoError(t, err)
	for _, line := range []string{"qps: 20\n", "Pod: 1\n", "Workload.kueue.x-k8s.io: 10\n", "kind: Configuration\n"} {
		assert.Contains(t, string(config), line)
	}

	text, err := os.ReadFile(example)
	require.NoError(t, err)
	fromWindows, err := configuration(write(t, "\uFEFF"+strings.ReplaceAll(string(text), "\n", "\r\n")))
	require.NoError(t, err)
	assert.Equal(t, string(config), string(fromWindows))
}

func TestTheUsersFileCannotOpenPortsOrLeakCredentials(t *testing.T) {
	config, err := configuration(write(t, `
metrics: {bindAddress: ":8443", enableClusterQueueResources: true}
leaderElection: {leaderElect: true}
multiKueue: {clusterProfile: {credentialsProviders: [{execConfig: {env: [{name: TOKEN, value: hunter2}]}}]}}
`))
	require.NoError(t, err)
	assert.Contains(t, string(config), "bindAddress: 127.0.0.1:8443\n  enableClusterQueueResources: true\n")
	assert.Contains(t, string(config), "leaderElect: false")
	assert.NotContains(t, string(config), "hunter2")
}

func TestABadFileIsRefusedBeforeAnyBuild(t *testing.T) {
	for text, cause := range map[string]string{
		"kind: ConfigMap": `kind is "ConfigMap", expected Configuration`,
		"apiVersion: config.kueue.x-k8s.io/v1beta1": "expected config.kueue.x-k8s.io/v1beta2",
		"integrations: {frameworks: [batch/job]}":   `lacks "pod"`,
		"namespace: a\nnamespace: b":                `"namespace" already set`,
		"":                                          "holds 0 YAML documents",
	} {
		err := Prepare(t.Context(), Options{Kueue: "no-such-binary", Config: write(t, text)})
		assert.ErrorContains(t, err, "--kueue-config ")
		assert.ErrorContains(t, err, cause)
	}
}

func TestKueueItselfChecksTheFields(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("runs Kueue")
	}
	assert.NoError(t, Prepare(t.Context(), Options{Config: write(t, "clientConnection: {qps: 20}")}))
	assert.ErrorContains(t, Prepare(t.Context(), Options{Config: write(t, "clientConnection: {QPS: 20}")}), `unknown field "clientConnection.QPS"`)
	assert.ErrorContains(t, Prepare(t.Context(), Options{Kueue: "/bin/true"}), "does not log as Kueue does")
}
