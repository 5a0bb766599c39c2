package images

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// Loaded is an image of the user's, found but not yet read.
type Loaded struct {
	// Source is what the user named.
	Source string
	write  func(io.Writer) error
}

// WriteArchive writes an archive that "ctr images import" reads. Its images
// keep the names that they have. It may be called more than once.
func (l Loaded) WriteArchive(w io.Writer) error {
	if err := l.write(w); err != nil {
		return fmt.Errorf("loading image %s: %w", l.Source, err)
	}
	return nil
}

// Load finds an image archive (Docker's or OCI, plain or gzipped), or else an
// image of the local Docker or Podman.
func Load(ctx context.Context, source string) (Loaded, error) {
	if info, err := os.Stat(source); err == nil && !info.IsDir() {
		if err := readArchive(source, checkArchive); err != nil {
			return Loaded{}, fmt.Errorf("%s is not an archive from \"docker save\" or \"podman save\": %w", source, err)
		}
		return Loaded{source, func(w io.Writer) error {
			return readArchive(source, func(r io.Reader) error {
				_, err := io.Copy(w, r)
				return err
			})
		}}, nil
	}
	if _, err := name.ParseReference(source); err == nil {
		for _, engine := range []string{"docker", "podman"} {
			if exec.CommandContext(ctx, engine, "image", "inspect", "--", source).Run() == nil {
				return Loaded{source, func(w io.Writer) error { return save(ctx, engine, source, w) }}, nil
			}
		}
	}
	return Loaded{}, errors.Join(ctx.Err(), fmt.Errorf("%q is neither a file nor an image of the local Docker or Podman", source))
}

func save(ctx context.Context, engine, image string, w io.Writer) error {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, engine, "save", "--", image)
	cmd.Stdout, cmd.Stderr = w, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s save: %w: %s", engine, err, stderr.String())
	}
	return nil
}

// readArchive hands over the file's tar stream, unzipped if need be.
func readArchive(source string, read func(io.Reader) error) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	if magic, _ := buffered.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return read(buffered)
	}
	unzipped, err := gzip.NewReader(buffered)
	if err != nil {
		return err
	}
	return read(unzipped)
}

func checkArchive(r io.Reader) error {
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if err == io.EOF {
			return errors.New("it holds neither manifest.json nor index.json")
		}
		if err != nil {
			return err
		}
		if file := path.Clean(header.Name); file == "manifest.json" || file == "index.json" {
			return nil
		}
	}
}
