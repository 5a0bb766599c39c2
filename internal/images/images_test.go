package images

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func writeFile(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, content, 0o644))
	return path
}

// smallImage stands in for the witness's where no container runs.
func smallImage(t testing.TB) Image {
	image, err := OfProgram(writeFile(t, []byte("program")), "amd64", v1.Config{Entrypoint: []string{"/program"}})
	require.NoError(t, err)
	return Image{Ref: "example.test/small:v1", Image: image}
}

func archiveOf(t *testing.T, write func(io.Writer) error) []byte {
	var archive bytes.Buffer
	require.NoError(t, write(&archive))
	return archive.Bytes()
}

func gzipped(t *testing.T, data []byte) []byte {
	return archiveOf(t, func(w io.Writer) error {
		zipper := gzip.NewWriter(w)
		_, err := zipper.Write(data)
		require.NoError(t, err)
		return zipper.Close()
	})
}

func TestWitnessIsReproducibleAndNotRoot(t *testing.T) {
	first, err := Witness(t.Context(), runtime.GOARCH)
	require.NoError(t, err)
	second, err := Witness(t.Context(), runtime.GOARCH)
	require.NoError(t, err)
	archive := archiveOf(t, first.WriteArchive)
	assert.True(t, bytes.Equal(archive, archiveOf(t, second.WriteArchive)))

	tag, err := name.NewTag(first.Ref)
	require.NoError(t, err)
	read, err := tarball.ImageFromPath(writeFile(t, archive), &tag)
	require.NoError(t, err)
	config, err := read.ConfigFile()
	require.NoError(t, err)
	assert.Equal(t, v1.Config{Entrypoint: []string{"/witness"}, User: "65532:65532"}, config.Config)
}

func TestBallast(t *testing.T) {
	base := smallImage(t)
	layerOf := func(seed uint64, name string, size int64) *ballast {
		_, layer, err := sized(base, seed, name, size)
		require.NoError(t, err)
		return layer
	}
	for _, size := range []int64{0, 1, 511, 512, 513, 5000} {
		layer := layerOf(1, "a", size)
		whole, err := io.ReadAll(layer.open())
		require.NoError(t, err)
		require.NoError(t, iotest.TestReader(layer.open(), whole), "it reads the same from any offset")
		archive := tar.NewReader(bytes.NewReader(whole))
		header, err := archive.Next()
		require.NoError(t, err)
		assert.Equal(t, size, header.Size)
		_, err = archive.Next()
		assert.Equal(t, io.EOF, err)
	}

	const size = 100 << 10
	layer := layerOf(1, "a", size)
	assert.Equal(t, layer.digest, layerOf(1, "a", size).digest)
	assert.NotEqual(t, layer.digest, layerOf(2, "a", size).digest)
	assert.NotEqual(t, layer.digest, layerOf(1, "b", size).digest)
	whole, err := io.ReadAll(layer.open())
	require.NoError(t, err)
	assert.Greater(t, len(gzipped(t, whole)), size)

	_, err = Sized(base, 1, "a", -1)
	assert.ErrorContains(t, err, "negative")
}

func BenchmarkSized(b *testing.B) {
	const size = 500 << 20
	base := smallImage(b)
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		_, err := Sized(base, 1, "big", size)
		require.NoError(b, err)
	}
}

func TestLoad(t *testing.T) {
	t.Setenv("PATH", "") // no engine
	archive := archiveOf(t, smallImage(t).WriteArchive)
	for _, content := range [][]byte{archive, gzipped(t, archive)} {
		loaded, err := Load(t.Context(), writeFile(t, content))
		require.NoError(t, err)
		assert.Equal(t, archive, archiveOf(t, loaded.WriteArchive))
	}
	for _, content := range [][]byte{nil, []byte("FROM scratch"), archive[:700], gzipped(t, []byte("text"))} {
		_, err := Load(t.Context(), writeFile(t, content))
		assert.ErrorContains(t, err, "is not an archive")
	}
	for _, source := range []string{"absent:v1", "--help", t.TempDir()} {
		_, err := Load(t.Context(), source)
		assert.ErrorContains(t, err, "neither a file nor an image")
	}
}

func TestPush(t *testing.T) {
	require.ErrorContains(t, Push(t.Context(), "startline", nil, nil), "want REGISTRY/PATH")
	if testing.Short() {
		t.Skip("it builds the witness for two architectures")
	}
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := strings.TrimPrefix(server.URL, "http://") + "/team/startline"
	require.NoError(t, Push(t.Context(), repository, []int64{1 << 20}, nil))

	for ref, wantLayers := range map[string]int{PushedWitness(repository): 1, PushedSized(repository, 1<<20): 2} {
		for _, arch := range []string{"amd64", "arm64"} {
			tag, err := name.NewTag(ref)
			require.NoError(t, err)
			image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
			require.NoError(t, err)
			config, err := image.ConfigFile()
			require.NoError(t, err)
			assert.Equal(t, arch, config.Architecture)
			assert.Len(t, config.RootFS.DiffIDs, wantLayers)
		}
	}
}
