package images

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Spec describes an image of a [Registry].
type Spec struct {
	// Name is the repository: lower-case letters and digits, joined by "-", ".", "_" or "/".
	Name string
	// Size is that of the file in the big layer, in bytes.
	Size int64
	// Bandwidth limits each transfer of the big layer, in bytes a second; 0 does not.
	Bandwidth int64
	// Failures is the number of pulls that fail before one succeeds.
	Failures int
}

// Request is an HTTP request that a [Registry] has answered.
type Request struct {
	// Image is the ref that [Registry.Add] returned.
	Image      string
	Start, End time.Time
	// Failed says that it was refused, which ends a pull. Each of
	// [Spec.Failures] gives one such request.
	Failed bool
	// Complete says that the big layer was sent to its end.
	Complete bool
}

// Registry serves sized images by the pull half of the OCI distribution API.
// It is safe for concurrent use.
type Registry struct {
	witness Image
	seed    uint64
	report  func(Request)

	mu     sync.RWMutex
	byName map[string]*hosted
}

type hosted struct {
	Image
	spec     Spec
	layer    *ballast
	manifest []byte
	digest   v1.Hash

	pulls atomic.Int64
}

// NewRegistry returns an empty registry. It calls report, from many goroutines,
// as each request for an image ends.
func NewRegistry(witness Image, seed uint64, report func(Request)) *Registry {
	return &Registry{witness: witness, seed: seed, report: report, byName: map[string]*hosted{}}
}

var (
	repositoryName = regexp.MustCompile(`^[a-z0-9]+(([._/]|-+)[a-z0-9]+)*$`)
	route          = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs)/([^/]+)$`)
)

// Add hosts an image and returns its ref. Distinct names give distinct layers.
// Adding the same spec again changes nothing.
func (r *Registry) Add(spec Spec) (ref string, err error) {
	if !repositoryName.MatchString(spec.Name) {
		return "", fmt.Errorf("image name %q: want lower-case letters and digits, joined by - . _ or /", spec.Name)
	}
	image := &hosted{spec: spec}
	if image.Image, image.layer, err = sized(r.witness, r.seed, spec.Name, spec.Size); err != nil {
		return "", err
	}
	if image.manifest, err = image.RawManifest(); err != nil {
		return "", err
	}
	if image.digest, err = image.Digest(); err != nil {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if earlier, ok := r.byName[spec.Name]; !ok {
		r.byName[spec.Name] = image
	} else if earlier.spec != spec {
		return "", fmt.Errorf("image %s is already hosted as %+v", spec.Name, earlier.spec)
	}
	return image.Ref, nil
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	start := time.Now()
	if req.Method != http.MethodGet && req.Method != http.MethodHead {
		http.Error(w, "this registry only serves pulls", http.StatusMethodNotAllowed)
		return
	}
	if req.URL.Path == "/v2/" {
		return
	}
	var image *hosted
	match := route.FindStringSubmatch(req.URL.Path)
	if match != nil {
		r.mu.RLock()
		image = r.byName[match[1]]
		r.mu.RUnlock()
	}
	if image == nil {
		http.NotFound(w, req)
		return
	}
	request := Request{Image: image.Ref, Start: start}
	switch kind, id := match[2], match[3]; {
	case kind == "manifests":
		request.Failed = !image.serveManifest(w, req, id)
	case id == image.layer.digest.String():
		request.Complete = image.serveBallast(w, req)
	default:
		image.serveSmallBlob(w, req, id)
	}
	request.End = time.Now()
	r.report(request)
}

// serveManifest returns false if it fails the pull. A pull begins by resolving
// the tag, once, and containerd answers a 404 to that with neither a retry nor
// another method, as it would other errors.
func (h *hosted) serveManifest(w http.ResponseWriter, req *http.Request, id string) bool {
	if id != sizedTag && id != h.digest.String() {
		http.NotFound(w, req)
		return true
	}
	if id == sizedTag && h.pulls.Add(1) <= int64(h.spec.Failures) {
		http.Error(w, "this pull fails on purpose", http.StatusNotFound)
		return false
	}
	w.Header().Set("Content-Type", string(types.OCIManifestSchema1))
	w.Header().Set("Docker-Content-Digest", h.digest.String())
	http.ServeContent(w, req, "", time.Time{}, bytes.NewReader(h.manifest))
	return true
}

// serveBallast says whether it sent the layer's last byte.
func (h *hosted) serveBallast(w http.ResponseWriter, req *http.Request) bool {
	layer := h.layer.open()
	paced := &pacedWriter{ResponseWriter: w, ctx: req.Context(), start: time.Now(), bandwidth: h.spec.Bandwidth}
	serveBlob(paced, req, layer)
	position, _ := layer.Seek(0, io.SeekCurrent)
	return paced.err == nil && position == layer.Size()
}

// serveSmallBlob serves the configuration or the witness's layer.
func (h *hosted) serveSmallBlob(w http.ResponseWriter, req *http.Request, id string) {
	content, err := h.smallBlob(id)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	serveBlob(w, req, bytes.NewReader(content))
}

func (h *hosted) smallBlob(id string) ([]byte, error) {
	digest, err := v1.NewHash(id)
	if err != nil {
		return nil, err
	}
	layer, err := h.LayerByDigest(digest)
	if err != nil {
		return nil, err
	}
	content, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func serveBlob(w http.ResponseWriter, req *http.Request, content io.ReadSeeker) {
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, req, "", time.Time{}, content)
}
