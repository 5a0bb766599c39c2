package components

import (
	"archive/zip"
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serveModule has Go find a module of one file, and no other, in a folder.
func serveModule(t *testing.T, m module, source string) {
	t.Helper()
	proxy := t.TempDir()
	goMod := "module " + m.path + "\n"
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	for name, content := range map[string]string{"go.mod": goMod, "main.go": source} {
		file, err := files.Create(m.String() + "/" + name)
		require.NoError(t, err)
		_, err = file.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, files.Close())
	dir := filepath.Join(proxy, m.path, "@v")
	require.NoError(t, os.MkdirAll(dir, 0o755))
	for extension, content := range map[string]string{".mod": goMod, ".zip": archive.String(), ".info": `{"Version":"` + m.version + `"}`} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, m.version+extension), []byte(content), 0o644))
	}

	modules := t.TempDir()
	t.Cleanup(func() { // Go leaves its folders read-only
		assert.NoError(t, exec.Command("chmod", "-R", "u+w", modules).Run())
	})
	t.Setenv("GOMODCACHE", modules)
	t.Setenv("GOPROXY", "file://"+proxy)
	t.Setenv("GOSUMDB", "off")
	t.Setenv("STARTLINE_CACHE", t.TempDir())
}

var tool = module{"example.com/tool", "v1.0.0"}

const emptyProgram = "package main\n\nfunc main() {}\n"

func TestRacingBuildsBuildOnce(t *testing.T) {
	serveModule(t, tool, emptyProgram)
	var progress strings.Builder
	built := make([]Binary, 4)
	var builds sync.WaitGroup
	for i := range built {
		builds.Go(func() {
			var err error
			built[i], err = Store{Progress: &progress}.binary(t.Context(), tool, "", "tool")
			assert.NoError(t, err)
		})
	}
	builds.Wait()
	assert.Equal(t, 1, strings.Count(progress.String(), "built tool v1.0.0"))
	inspected, err := Inspect(built[0].Path)
	require.NoError(t, err)
	for _, binary := range built {
		assert.Equal(t, inspected, binary)
	}

	t.Setenv("PATH", "")
	_, err = Store{}.binary(t.Context(), tool, "", "tool")
	assert.NoError(t, err, "a warm cache needs no Go")
	_, err = Store{}.Etcd(t.Context())
	assert.ErrorContains(t, err, "install Go")
}

func TestInterruptedBuildLeavesNoEntry(t *testing.T) {
	t.Setenv("STARTLINE_CACHE", t.TempDir())
	var entry string
	_, err := Store{}.once(t.Context(), tool, "tool", func(_, output, final string) error {
		entry = final
		require.NoError(t, os.WriteFile(output, []byte("half"), 0o755))
		assert.NoFileExists(t, final, "SIGKILL could come now")
		return context.Canceled
	})
	assert.ErrorIs(t, err, context.Canceled)
	assert.NoFileExists(t, entry)
	assert.NoDirExists(t, filepath.Join(filepath.Dir(entry), ".work"))
}

func TestFailedBuildsSayWhy(t *testing.T) {
	serveModule(t, tool, "package main\n\nfunc main() { missing() }\n")
	_, err := Store{}.binary(t.Context(), tool, "", "tool")
	assert.ErrorContains(t, err, "undefined: missing")
	_, err = Store{}.Kubernetes(t.Context(), "1.99.0", "kubelet")
	assert.ErrorContains(t, err, "building kubelet v1.99.0: cannot download it")
}

func TestDefaultVersionsArePinned(t *testing.T) {
	for _, version := range []string{KubernetesVersion, EtcdVersion, ContainerdVersion, CNIVersion, KueueVersion, KWOKVersion} {
		assert.Contains(t, string(pinnedSums), " "+version+" h1:")
	}
	serveModule(t, module{"sigs.k8s.io/kwok", KWOKVersion}, emptyProgram)
	_, err := Store{}.KWOK(t.Context())
	assert.ErrorContains(t, err, "checksum mismatch")
}

func TestStagingReplacements(t *testing.T) {
	goMod := "replace (\n\tk8s.io/api => ./staging/src/k8s.io/api\n\texample.com/a => example.com/b v1.0.0\n)\n"
	assert.Equal(t, "replace k8s.io/api => k8s.io/api v0.38.0-rc.1\n", string(stagingReplacements([]byte(goMod), "v1.38.0-rc.1")))
}
