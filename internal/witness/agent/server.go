// Package agent lets the harness run commands and open connections inside a
// kind node, over the standard input and output of one "docker exec -i". That
// needs no route between host and node, and spares each command the engine's
// delay. HTTP/2 does the multiplexing and the flow control.
//
// The server is compiled into the witness, as "witness agent", so this file
// imports only the standard library.
package agent

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// failureTrailer says why a command failed, quoted.
const failureTrailer = "Failure"

// Serve answers a [Client] until in ends.
func Serve(in io.Reader, out io.Writer) {
	var port exposedPort
	routes := http.NewServeMux()
	routes.HandleFunc("/run", run)
	routes.HandleFunc("/dial", func(w http.ResponseWriter, r *http.Request) {
		conn, err := net.Dial(r.URL.Query().Get("network"), r.URL.Query().Get("address"))
		relay(w, r, conn, err)
	})
	routes.HandleFunc("/listen", port.listen)
	routes.HandleFunc("/accept", port.accept)
	routes.HandleFunc("/unlisten", func(http.ResponseWriter, *http.Request) { port.close() })
	defer port.close()

	server := http.Server{Handler: routes, Protocols: onlyHTTP2(), HTTP2: &http.HTTP2Config{
		MaxConcurrentStreams: 10000,
		// A few streams that nobody reads must not stall the others.
		MaxReceiveBufferPerStream:     128 << 10,
		MaxReceiveBufferPerConnection: 4<<20 - 1,
	}}
	conns := make(oneConn, 1)
	conns <- asConn(in, out, func() { close(conns) })
	_ = server.Serve(conns) // it ends when conns is closed
}

func onlyHTTP2() *http.Protocols {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true)
	return &protocols
}

// run kills its command if the request is cancelled.
func run(w http.ResponseWriter, r *http.Request) {
	var stderr strings.Builder
	cmd := exec.CommandContext(r.Context(), "bash", append([]string{"-euo", "pipefail", "-c"}, r.URL.Query()["arg"]...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = r.Body, begin(w), &stderr
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		const kept = 4000
		text := strings.TrimSpace(stderr.String())
		if text != "" {
			text = ": " + text[max(0, len(text)-kept):]
		}
		w.Header().Set(http.TrailerPrefix+failureTrailer, strconv.QuoteToASCII(fmt.Sprint(err, text)))
	}
}

// relay joins a request and its response to a connection, or reports why there is none.
func relay(w http.ResponseWriter, r *http.Request, conn net.Conn, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer conn.Close()
	go func() {
		defer conn.Close()
		_, _ = io.Copy(conn, r.Body) // either end may hang up
	}()
	_, _ = io.Copy(begin(w), conn)
}

// exposedPort is the agent's one listener.
type exposedPort struct{ listener atomic.Pointer[net.Listener] }

func (p *exposedPort) listen(w http.ResponseWriter, r *http.Request) {
	listener, err := net.Listen("tcp", r.URL.Query().Get("address"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	p.listener.Store(&listener)
}

func (p *exposedPort) accept(w http.ResponseWriter, r *http.Request) {
	conn, err := net.Conn(nil), net.ErrClosed
	if listener := p.listener.Load(); listener != nil {
		conn, err = (*listener).Accept()
	}
	relay(w, r, conn, err)
}

func (p *exposedPort) close() {
	if listener := p.listener.Swap(nil); listener != nil {
		(*listener).Close()
	}
}

// begin sends a response's header, and returns a writer that buffers nothing.
func begin(w http.ResponseWriter) io.Writer {
	w.(http.Flusher).Flush()
	return flushing{w}
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	defer f.w.(http.Flusher).Flush()
	return f.w.Write(p)
}

// asConn makes a connection, deadlines included, of a reader and a writer. It
// calls ended once in has ended or the connection is closed, and all that was
// written has reached out.
func asConn(in io.Reader, out io.Writer, ended func()) net.Conn {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, in) // any error is the end of the stream
	}()
	go func() {
		defer ended()
		defer far.Close()
		_, _ = io.Copy(out, far)
	}()
	return near
}

// oneConn is a listener that hands out what it holds.
type oneConn chan net.Conn

func (c oneConn) Accept() (net.Conn, error) {
	if conn, ok := <-c; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (oneConn) Close() error   { return nil }
func (oneConn) Addr() net.Addr { return &net.UnixAddr{Name: "stdio"} }
