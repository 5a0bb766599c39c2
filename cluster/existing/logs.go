package existing

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
)

const (
	probeTimeout = 10 * time.Second
	probeBytes   = 64 << 10
	// clockMargin allows for a node's clock being behind ours.
	clockMargin = time.Minute
)

// klogLine tells a kubelet's log from the listings and excuses that a kubelet
// also sends with status 200.
var klogLine = regexp.MustCompile(`[IWE]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ \S+:\d+\]`)

// kubeletLogs implements cluster.KubeletLogs through the API server's proxy.
type kubeletLogs map[string]nodeLog

type nodeLog interface {
	since(context.Context, time.Time) (io.ReadCloser, error)
	// tail returns the last few lines.
	tail(context.Context) (io.ReadCloser, error)
}

func (l kubeletLogs) KubeletLog(ctx context.Context, node string, since time.Time) (io.ReadCloser, error) {
	log, ok := l[node]
	if !ok {
		return nil, fmt.Errorf("node %s is not one of the run's", node)
	}
	return log.since(ctx, since)
}

// findLogs fails unless every node's log can be read.
func findLogs(ctx context.Context, client *rest.RESTClient, nodes []string) (kubeletLogs, error) {
	logs := kubeletLogs{}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, node := range nodes {
		group.Go(func() error {
			served := logEndpoint{client, node}
			// The journal comes first: beside it, a file is probably stale.
			for _, log := range []nodeLog{journal{served}, &logFile{logEndpoint: served}} {
				if readable(ctx, log) {
					mu.Lock()
					defer mu.Unlock()
					logs[node] = log
					return nil
				}
			}
			return fmt.Errorf("node %s serves neither its journal nor kubelet.log", node)
		})
	}
	return logs, group.Wait()
}

func readable(ctx context.Context, log nodeLog) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	body, err := log.tail(ctx)
	if err != nil {
		return false
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, probeBytes))
	return err == nil && klogLine.Match(text)
}

// logEndpoint is a kubelet's /logs/.
type logEndpoint struct {
	client *rest.RESTClient
	node   string
}

var errPastTheEnd = errors.New("the log is shorter than it was")

func (e logEndpoint) get(ctx context.Context, file string, query url.Values, header http.Header) (*http.Response, error) {
	address := e.client.Get().Resource("nodes").Name(e.node).SubResource("proxy", "logs").URL()
	address.Path, address.RawQuery = address.Path+"/"+file, query.Encode()
	response, err := e.client.Client.Do((&http.Request{Method: http.MethodGet, URL: address, Header: header}).WithContext(ctx))
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	response.Body.Close()
	if response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return nil, errPastTheEnd
	}
	return nil, fmt.Errorf("reading the kubelet log of %s: %s", e.node, response.Status)
}

// journal is the log of a kubelet that has the node log query turned on.
type journal struct{ logEndpoint }

func (j journal) tail(ctx context.Context) (io.ReadCloser, error) {
	return j.query(ctx, "tailLines", "50")
}

func (j journal) since(ctx context.Context, since time.Time) (io.ReadCloser, error) {
	return j.query(ctx, "sinceTime", since.Add(-clockMargin).UTC().Format(time.RFC3339))
}

func (j journal) query(ctx context.Context, option, value string) (io.ReadCloser, error) {
	response, err := j.get(ctx, "", url.Values{"query": {"kubelet"}, option: {value}}, http.Header{})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// logFile is /var/log/kubelet.log. It remembers the file's length at each
// read, so that the next need not fetch what was there before.
type logFile struct {
	logEndpoint

	mu      sync.Mutex
	lengths []lengthAt
}

type lengthAt struct {
	bytes int64
	at    time.Time
}

func (f *logFile) tail(ctx context.Context) (io.ReadCloser, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.read(ctx, fmt.Sprintf("-%d", probeBytes))
}

func (f *logFile) since(ctx context.Context, since time.Time) (io.ReadCloser, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var from int64
	for _, length := range f.lengths {
		if length.at.Before(since) {
			from = max(length.bytes-1, 0) // a range cannot be empty
		}
	}
	body, err := f.read(ctx, fmt.Sprintf("%d-", from))
	if errors.Is(err, errPastTheEnd) { // it was rotated
		f.lengths = nil
		return f.read(ctx, "0-")
	}
	return body, err
}

func (f *logFile) read(ctx context.Context, bytes string) (io.ReadCloser, error) {
	response, err := f.get(ctx, "kubelet.log", nil, http.Header{"Range": {"bytes=" + bytes}})
	if err != nil {
		return nil, err
	}
	_, total, _ := strings.Cut(response.Header.Get("Content-Range"), "/")
	if length, err := strconv.ParseInt(total, 10, 64); err == nil {
		f.lengths = append(f.lengths, lengthAt{length, time.Now()})
	}
	return response.Body, nil
}
