package components

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/cluster"
)

func TestParseVersion(t *testing.T) {
	for text, want := range map[string]string{
		"1.36.8": "v1.36.8", "v1.36.8": "v1.36.8", " V1.38.0-rc.1\r": "v1.38.0-rc.1",
		"1.36": "", "./1.36.8": "", "kubelet-v1.36.8": "",
	} {
		version, ok := parseVersion(text)
		assert.Equal(t, want, version, text)
		assert.Equal(t, want != "", ok, text)
	}
}

func TestKubeletThatIsNone(t *testing.T) {
	dir := t.TempDir()
	script := filepath.Join(dir, "script")
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\necho Kubernetes v1.37.2\n"), 0o755))
	cases := map[string]string{
		"1.36": "neither a version, such as v1.37.2, nor a file",
		dir:    "is not a file",
		script: "is not a Linux binary",
	}
	if runtime.GOOS == "linux" {
		cases["/bin/true"] = "is no kubelet: --version printed"
		cases[os.Args[0]] = "is no working kubelet"
	}
	for kubelet, want := range cases {
		_, err := Store{}.Kubelet(t.Context(), cluster.Options{Kubelet: kubelet})
		assert.ErrorContains(t, err, want)
	}
	_, err := Store{}.Kubelet(t.Context(), cluster.Options{Kubernetes: dir})
	assert.ErrorContains(t, err, "no kubelet: ")
	_, err = Store{}.Kubelet(t.Context(), cluster.Options{Kubernetes: script})
	assert.ErrorContains(t, err, "nor a folder")
}

func TestCheckSkew(t *testing.T) {
	for _, kubelet := range []string{"v1.34.0", "v1.37.9", "v1.37.0-alpha.1.5+0123abc-dirty", "v0.0.0-master+$Format:%H$", ""} {
		assert.NoError(t, CheckSkew(kubelet, "v1.37.2"), kubelet)
	}
	for _, kubelet := range []string{"v1.33.9", "v1.38.0-alpha.0.12+0123abc"} {
		assert.ErrorContains(t, CheckSkew(kubelet, "v1.37.2"), "--kubernetes DIR", kubelet)
	}
}
