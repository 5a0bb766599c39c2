package images

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/startline/startline/internal/witness"
)

var pushedArchitectures = []string{"amd64", "arm64"}

// PushedWitness returns the ref under which [Push] puts the witness. Its tag
// changes with the witness's source, so no node runs a stale one.
func PushedWitness(repository string) string {
	return strings.TrimSuffix(repository, "/") + ":witness-" + witness.Version()
}

// PushedSized returns the ref under which [Push] puts the image of a size.
func PushedSized(repository string, size int64) string {
	return PushedWitness(repository) + "-" + strconv.FormatInt(size, 10)
}

// Push puts the witness, and a sized image for each size, in one repository,
// for amd64 and arm64, with the credentials of "docker login".
func Push(ctx context.Context, repository string, sizes []int64, progress io.Writer) error {
	if _, err := name.NewRepository(strings.TrimSuffix(repository, "/"), name.StrictValidation); err != nil {
		return fmt.Errorf("image repository %q: want REGISTRY/PATH with no tag: %w", repository, err)
	}
	progress = cmp.Or(progress, io.Discard)
	witnesses := make([]v1.Image, len(pushedArchitectures))
	for i, arch := range pushedArchitectures {
		image, err := Witness(ctx, arch)
		if err != nil {
			return err
		}
		witnesses[i] = image.Image
	}
	if err := pushIndex(ctx, PushedWitness(repository), witnesses, progress); err != nil {
		return err
	}
	for _, size := range sizes {
		images := make([]v1.Image, len(witnesses))
		for i, base := range witnesses {
			image, err := Sized(Image{Image: base}, 0, strconv.FormatInt(size, 10), size)
			if err != nil {
				return err
			}
			images[i] = image.Image
		}
		if err := pushIndex(ctx, PushedSized(repository, size), images, progress); err != nil {
			return err
		}
	}
	return nil
}

// pushIndex takes an image for each of pushedArchitectures.
func pushIndex(ctx context.Context, ref string, images []v1.Image, progress io.Writer) error {
	tag, err := name.NewTag(ref)
	if err != nil {
		return err
	}
	var index v1.ImageIndex = empty.Index
	for i, image := range images {
		platform := &v1.Platform{OS: "linux", Architecture: pushedArchitectures[i]}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	fmt.Fprintln(progress, "pushing", ref)
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w", ref, err)
	}
	return nil
}
