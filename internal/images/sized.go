package images

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/startline/startline/cluster"
)

// Sized returns the witness with one more layer, holding a file of size
// incompressible bytes that depend on the seed and the name. The layer is
// computed whenever it is read, and never stored.
func Sized(witness Image, seed uint64, name string, size int64) (Image, error) {
	image, _, err := sized(witness, seed, name, size)
	return image, err
}

func sized(witness Image, seed uint64, name string, size int64) (Image, *ballast, error) {
	if size < 0 {
		return Image{}, nil, fmt.Errorf("image %s: the size %d is negative", name, size)
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%d %s", seed, name))
	block, err := aes.NewCipher(key[:16])
	if err != nil {
		return Image{}, nil, err
	}
	layer := &ballast{archive: oneFileTar("ballast", 0o644, io.NewSectionReader(noise{block}, 0, size))}
	if layer.digest, _, err = v1.SHA256(layer.open()); err != nil {
		return Image{}, nil, err
	}
	image, err := mutate.AppendLayers(witness.Image, layer)
	return Image{Ref: cluster.RegistryAddress + "/" + name + ":" + sizedTag, Image: image}, layer, err
}

// sizedTag is not "latest", which would make pods pull always.
const sizedTag = "v1"

// noise is a key stream: unlike a random generator's, it can be entered anywhere.
type noise struct{ cipher.Block }

func (n noise) ReadAt(p []byte, offset int64) (int, error) {
	var counter, skipped [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(offset/aes.BlockSize))
	stream := cipher.NewCTR(n.Block, counter[:])
	stream.XORKeyStream(skipped[:], skipped[:offset%aes.BlockSize])
	clear(p)
	stream.XORKeyStream(p, p)
	return len(p), nil
}

// ballast is the big layer of a sized image. It is not compressed, so its
// digest is its diff ID.
type ballast struct {
	archive *io.SectionReader
	digest  v1.Hash
}

func (b *ballast) open() *io.SectionReader { return io.NewSectionReader(b.archive.Outer()) }

func (b *ballast) Digest() (v1.Hash, error)             { return b.digest, nil }
func (b *ballast) DiffID() (v1.Hash, error)             { return b.digest, nil }
func (b *ballast) Compressed() (io.ReadCloser, error)   { return io.NopCloser(b.open()), nil }
func (b *ballast) Uncompressed() (io.ReadCloser, error) { return b.Compressed() }
func (b *ballast) Size() (int64, error)                 { return b.archive.Size(), nil }
func (b *ballast) MediaType() (types.MediaType, error)  { return types.OCIUncompressedLayer, nil }
