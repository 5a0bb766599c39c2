// Package images makes the container images that startline runs, and serves
// them from a registry that times, throttles and fails pulls.
package images

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/startline/startline/internal/witness"
)

// Image is an image and the name by which a node knows it.
type Image struct {
	Ref string
	v1.Image
}

// WriteArchive writes the image in the format of "docker save", which
// "ctr images import" reads.
func (i Image) WriteArchive(w io.Writer) error {
	tag, err := name.NewTag(i.Ref)
	if err != nil {
		return err
	}
	return tarball.Write(tag, i.Image, w)
}

// Witness returns the witness's image for a Go architecture. The same binary
// always gives the same image.
func Witness(ctx context.Context, arch string) (Image, error) {
	path, err := witness.Binary(ctx, arch)
	if err != nil {
		return Image{}, err
	}
	image, err := OfProgram(path, arch, v1.Config{Entrypoint: []string{witness.Path}, User: "65532:65532"})
	if err != nil {
		return Image{}, err
	}
	id, err := image.ConfigName()
	if err != nil {
		return Image{}, err
	}
	return Image{Ref: fmt.Sprintf("startline.local/witness:%.12s", id.Hex), Image: image}, nil
}

// OfProgram returns an image that holds one static program, at the path of its
// entrypoint. The layer is not compressed, which is quicker to make and to unpack.
func OfProgram(file, arch string, config v1.Config) (v1.Image, error) {
	program, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	content := io.NewSectionReader(bytes.NewReader(program), 0, int64(len(program)))
	archive := oneFileTar(strings.TrimPrefix(config.Entrypoint[0], "/"), 0o755, content)
	layer := make([]byte, archive.Size())
	if _, err := io.ReadFull(archive, layer); err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"}, Config: config})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, static.NewLayer(layer, types.OCIUncompressedLayer))
}

const tarBlock = 512

// oneFileTar returns a tar archive of one file without copying its content.
func oneFileTar(file string, mode int64, content *io.SectionReader) *io.SectionReader {
	var header bytes.Buffer
	// The GNU format has room for any size in one block, and the buffer cannot fail.
	_ = tar.NewWriter(&header).WriteHeader(&tar.Header{Name: file, Mode: mode, Size: content.Size(), Format: tar.FormatGNU})
	padded := (content.Size() + tarBlock - 1) / tarBlock * tarBlock
	return io.NewSectionReader(tarFile{header.Bytes(), content}, 0, tarBlock+padded+2*tarBlock)
}

// tarFile is a header block, then the content, then zeros without end.
type tarFile struct {
	header  []byte
	content *io.SectionReader
}

func (t tarFile) ReadAt(p []byte, offset int64) (int, error) {
	n := 0
	if offset < tarBlock {
		n = copy(p, t.header[offset:])
	}
	if n < len(p) {
		read, err := t.content.ReadAt(p[n:], offset+int64(n)-tarBlock)
		if err != nil && err != io.EOF {
			return n + read, err
		}
		clear(p[n+read:])
	}
	return len(p), nil
}
