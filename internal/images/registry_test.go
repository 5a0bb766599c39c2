package images

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// served is a registry with one image.
type served struct {
	*Registry
	server   *httptest.Server
	ref      string
	layer    *ballast
	requests chan Request
}

func serve(t *testing.T, spec Spec) served {
	spec.Name = "team/image"
	s := served{requests: make(chan Request, 100)}
	s.Registry = NewRegistry(smallImage(t), 1, func(request Request) { s.requests <- request })
	s.server = httptest.NewServer(s)
	t.Cleanup(s.server.Close)
	var err error
	s.ref, err = s.Add(spec)
	require.NoError(t, err)
	s.layer = s.byName[spec.Name].layer
	return s
}

// pull reads every blob, whose digest the client verifies.
func (s served) pull() error {
	tag, err := name.NewTag(strings.TrimPrefix(s.server.URL, "http://") + "/team/image:v1")
	if err != nil {
		return err
	}
	image, err := remote.Image(tag)
	if err != nil {
		return err
	}
	return Image{Ref: s.ref, Image: image}.WriteArchive(io.Discard)
}

func (s served) getLayer(t *testing.T, method, byteRange string) io.ReadCloser {
	request, err := http.NewRequestWithContext(t.Context(), method, s.server.URL+"/v2/team/image/blobs/"+s.layer.digest.String(), nil)
	require.NoError(t, err)
	request.Header.Set("Range", byteRange)
	response, err := s.server.Client().Do(request)
	require.NoError(t, err)
	return response.Body
}

func TestPullFailsAndThenIsThrottled(t *testing.T) {
	s := serve(t, Spec{Size: 100 << 10, Bandwidth: 1000 << 10, Failures: 2})
	assert.Equal(t, "localhost:5000/team/image:v1", s.ref)
	for range 2 {
		require.ErrorContains(t, s.pull(), "on purpose")
		assert.True(t, (<-s.requests).Failed)
	}
	require.NoError(t, s.pull())
	s.server.Close()
	close(s.requests)
	var transfers []Request
	for request := range s.requests {
		assert.Equal(t, s.ref, request.Image)
		assert.False(t, request.Failed)
		if request.Complete {
			transfers = append(transfers, request)
		}
	}
	require.Len(t, transfers, 1)
	assert.GreaterOrEqual(t, transfers[0].End.Sub(transfers[0].Start), 100*time.Millisecond)
}

func TestRanges(t *testing.T) {
	s := serve(t, Spec{Size: 10000})
	whole, err := io.ReadAll(s.layer.open())
	require.NoError(t, err)
	for _, test := range []struct {
		method, byteRange string
		want              []byte
		complete          bool
	}{
		{http.MethodGet, "bytes=4001-", whole[4001:], true},
		{http.MethodGet, "bytes=0-4000", whole[:4001], false},
		{http.MethodHead, "", []byte{}, false},
	} {
		body := s.getLayer(t, test.method, test.byteRange)
		got, err := io.ReadAll(body)
		require.NoError(t, err)
		body.Close()
		assert.Equal(t, test.want, got)
		request := <-s.requests
		assert.Equal(t, test.complete, request.Complete, test.byteRange)
	}
}

func TestAbandonedTransfer(t *testing.T) {
	s := serve(t, Spec{Size: 1 << 20, Bandwidth: 1 << 10})
	body := s.getLayer(t, http.MethodGet, "")
	_, err := body.Read(make([]byte, 1))
	require.NoError(t, err, "even a slow transfer shows progress")
	body.Close()
	request := <-s.requests
	assert.False(t, request.Complete)
}

func TestAdd(t *testing.T) {
	s := serve(t, Spec{Size: 1})
	again, err := s.Add(Spec{Name: "team/image", Size: 1})
	require.NoError(t, err)
	assert.Equal(t, s.ref, again)
	_, err = s.Add(Spec{Name: "team/image", Size: 2})
	assert.ErrorContains(t, err, "already hosted")
	_, err = s.Add(Spec{Name: "Image:1"})
	assert.ErrorContains(t, err, "want lower-case")
}
