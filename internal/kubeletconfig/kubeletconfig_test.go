package kubeletconfig_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/kubeletconfig"
)

func fromFile(t *testing.T, content string, gates map[string]bool) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubelet.yaml")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	layer, err := kubeletconfig.FromOptions(cluster.Options{KubeletConfig: path, FeatureGates: gates})
	return string(layer), err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "maxOpenFiles: 1000000\nserializeImagePulls: false\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"clean":      clean,
		"BOM, CRLF":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":     utf16,
		"separators": "# tuning\n---\n\n" + clean + "\n---\n",
		"JSON":       `{"serializeImagePulls": false, "maxOpenFiles": 1000000}`,
	} {
		layer, err := fromFile(t, content, nil)
		require.NoError(t, err, name)
		assert.Equal(t, clean, layer, name)
	}
}

func TestBadFiles(t *testing.T) {
	for content, want := range map[string]string{
		"":                            "holds 0 YAML documents",
		"maxPods: 1\n---\nmaxPods: 2": "holds 2 YAML documents",
		"maxPods: 1\nmaxPods: 2":      `line 2: key "maxPods" already set`,
		"- maxPods":                   "not a KubeletConfiguration",
		"kind: Pod":                   `kind is "Pod"`,
		"apiVersion: v1":              `apiVersion is "v1"`,
		strings.Repeat("#", 1<<20+1):  "larger than 1 MiB",
	} {
		_, err := fromFile(t, content, nil)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "kubelet.yaml")
	}
	_, err := kubeletconfig.FromOptions(cluster.Options{KubeletConfig: "missing.yaml"})
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestGatesAreLaidOverTheFile(t *testing.T) {
	layer, err := fromFile(t, "featureGates: {A: true, B: true}", map[string]bool{"B": false, "C": true})
	require.NoError(t, err)
	assert.YAMLEq(t, "featureGates: {A: true, B: false, C: true}", layer)
}

func TestMerge(t *testing.T) {
	merged, err := kubeletconfig.Merge(
		[]byte("{maxPods: 1, port: 1, clusterDNS: [a, b], logging: {format: text, verbosity: 0}}"),
		nil,
		[]byte("{maxPods: 2, port: null, clusterDNS: [c], logging: {verbosity: 4}}"))
	require.NoError(t, err)
	assert.YAMLEq(t, "{maxPods: 2, clusterDNS: [c], logging: {format: text, verbosity: 4}}", string(merged))

	_, err = kubeletconfig.Merge([]byte("maxPods=2"))
	assert.ErrorContains(t, err, "expected fields")
}

func TestDescribeLeavesOutCredentials(t *testing.T) {
	described, err := kubeletconfig.Describe([]byte("{maxPods: 2, staticPodURL: 'https://u:secret@host', staticPodURLHeader: {Authorization: [secret]}}"))
	require.NoError(t, err)
	assert.Equal(t, "maxPods: 2\n", described)
}

func TestOnlyTheUsersUnknownFieldsAreAnError(t *testing.T) {
	log := []byte(`W0102 codec.go:94] "Using lenient decoding as strict decoding failed" ` +
		`err="strict decoding error: unknown field \"ofKubeadm\", unknown field \"logging.verbose\""`)
	assert.NoError(t, kubeletconfig.CheckObeyed([]byte("maxPods: 1\n"), log))
	assert.ErrorContains(t, kubeletconfig.CheckObeyed([]byte("logging:\n  verbose: 1\n"), log), `"logging.verbose"`)
}
