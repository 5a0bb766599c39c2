package agent

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Client is the harness's end. It is safe for concurrent use.
type Client struct{ conn *http.ClientConn }

// Connect talks to a [Serve] whose output is in and whose input is out.
func Connect(ctx context.Context, in io.Reader, out io.WriteCloser) (*Client, error) {
	transport := http.Transport{
		Protocols:          onlyHTTP2(),
		DisableCompression: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return asConn(in, out, func() { out.Close() }), nil
		},
	}
	conn, err := transport.NewClientConn(ctx, "http", "agent:80")
	return &Client{conn}, err
}

// Close closes the server's input, which ends it.
func (c *Client) Close() error { return c.conn.Close() }

// Start begins a bash script, with errexit, nounset and pipefail set and args
// as $1 and on. It returns the script's output, whose last Read fails with the
// end of its standard error if the script does. Closing it kills the script.
func (c *Client) Start(ctx context.Context, stdin io.Reader, script string, args ...string) (io.ReadCloser, error) {
	response, err := c.post(ctx, "run", url.Values{"arg": append([]string{script, "bash"}, args...)}, stdin) //nolint:bodyclose // the caller closes it
	if err != nil {
		return nil, err
	}
	return output{response}, nil
}

// Run is [Client.Start] that waits, and returns the output without the space around it.
func (c *Client) Run(ctx context.Context, stdin io.Reader, script string, args ...string) (string, error) {
	stdout, err := c.Start(ctx, stdin, script, args...)
	if err != nil {
		return "", err
	}
	defer stdout.Close()
	text, err := io.ReadAll(stdout)
	return strings.TrimSpace(string(text)), err
}

type output struct{ response *http.Response }

func (o output) Close() error { return o.response.Body.Close() }

func (o output) Read(p []byte) (int, error) {
	n, err := o.response.Body.Read(p)
	if err != io.EOF {
		return n, err
	}
	if failure, absent := strconv.Unquote(o.response.Trailer.Get(failureTrailer)); absent == nil {
		return n, errors.New(failure)
	}
	return n, io.EOF
}

// Dial connects to an address in the node. As with [net.Dialer], ctx only limits the dialling.
func (c *Client) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.stream(ctx, "dial", url.Values{"network": {network}, "address": {address}})
}

// Listen opens a TCP address in the node, for [Client.Accept]. Only one is open at a time.
func (c *Client) Listen(ctx context.Context, address string) error {
	return c.call(ctx, "listen", url.Values{"address": {address}})
}

// Accept waits for a connection to the address, or for [Client.Unlisten].
func (c *Client) Accept(ctx context.Context) (net.Conn, error) { return c.stream(ctx, "accept", nil) }

// Unlisten returns once the address is closed.
func (c *Client) Unlisten(ctx context.Context) error { return c.call(ctx, "unlisten", nil) }

func (c *Client) call(ctx context.Context, route string, query url.Values) error {
	response, err := c.post(ctx, route, query, nil)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (c *Client) stream(ctx context.Context, route string, query url.Values) (net.Conn, error) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	body, send := io.Pipe()
	response, err := c.post(lasting, route, query, body) //nolint:bodyclose // the connection closes it
	if err != nil {
		cancel()
		return nil, err
	}
	// Resetting the stream could lose the last bytes sent, so the server ends it.
	received, receive := io.Pipe()
	go func() {
		defer cancel()
		defer response.Body.Close()
		_, _ = io.Copy(receive, response.Body) // any error is the end of the stream
		receive.Close()
		_, _ = io.Copy(io.Discard, response.Body)
	}()
	return asConn(received, send, func() { send.Close(); received.Close() }), nil
}

func (c *Client) post(ctx context.Context, route string, query url.Values, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://agent/"+route+"?"+query.Encode(), body)
	if err != nil {
		return nil, err
	}
	response, err := c.conn.RoundTrip(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	reason, err := io.ReadAll(response.Body)
	return nil, errors.Join(errors.New(strings.TrimSpace(string(reason))), err)
}
