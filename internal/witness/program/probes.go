package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/startline/startline/internal/witness"
)

const (
	// commandSocket is abstract, so it needs no writable file system and is
	// private to the pod's network namespace.
	commandSocket = "@witness"
	crashRequest  = "crash"
	success       = "ok\n"
)

var warmUp time.Duration

// probed logs a probe and says whether it succeeds.
func probed(kind string, canFail bool) bool {
	now := time.Now()
	ok := !canFail || now.Sub(started) >= warmUp
	output.Lock()
	defer output.Unlock()
	fmt.Println(witness.Line{At: now.UnixNano(), Event: witness.Probe, Probe: kind, OK: ok})
	return ok
}

// serveProbe returns once the probe's port is open.
func serveProbe(kind, handler string) error {
	var serve func(net.Listener)
	switch handler {
	case "exec":
		return nil // it comes through commandSocket
	case "tcp":
		serve = func(listener net.Listener) {
			accept(listener, func(net.Conn) { probed(kind, false) })
		}
	case "http":
		serve = serveHTTP(func(w http.ResponseWriter, _ *http.Request) {
			if !probed(kind, true) {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
	case "grpc":
		serve = serveHTTP(func(w http.ResponseWriter, r *http.Request) { answerHealthCheck(w, r, probed(kind, true)) })
	default:
		return errors.New("want http, tcp, grpc or exec")
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{Port: witness.Port(kind)})
	if err == nil {
		go serve(listener)
	}
	return err
}

func serveHTTP(handler http.HandlerFunc) func(net.Listener) {
	return func(listener net.Listener) {
		server := http.Server{Handler: handler, Protocols: new(http.Protocols), ReadHeaderTimeout: time.Minute}
		server.Protocols.SetHTTP1(true)
		server.Protocols.SetUnencryptedHTTP2(true)
		panic(server.Serve(listener))
	}
}

// answerHealthCheck sends a grpc.health.v1.HealthCheckResponse.
func answerHealthCheck(w http.ResponseWriter, r *http.Request, serving bool) {
	status := byte(2) // NOT_SERVING
	if serving {
		status = 1
	}
	_, _ = io.Copy(io.Discard, r.Body) // an unread request would reset the stream
	w.Header().Set("Content-Type", "application/grpc")
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
	// Not compressed, two bytes long: field 1 as a varint.
	_, _ = w.Write([]byte{0, 0, 0, 0, 2, 1 << 3, status})
}

func accept(listener net.Listener, handle func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			panic(err)
		}
		go func() {
			defer conn.Close()
			handle(conn)
		}()
	}
}

// serveCommands answers the witnesses that are exec'd in this container.
func serveCommands() error {
	listener, err := net.Listen("unix", commandSocket)
	if err != nil {
		return err
	}
	go accept(listener, func(conn net.Conn) {
		request, _ := bufio.NewReader(conn).ReadString('\n')
		switch request = strings.TrimSpace(request); {
		case request == crashRequest:
			fmt.Fprint(conn, success)
			// The asker dies with the container, so let it exit with 0 first.
			_, _ = io.Copy(io.Discard, conn)
			exit(1)
		case witness.Port(request) == 0:
			fmt.Fprintf(conn, "unknown probe %q\n", request)
		case probed(request, true):
			fmt.Fprint(conn, success)
		default:
			fmt.Fprintln(conn, "warming up")
		}
	})
	return nil
}

// tellMain leaves its connection to be closed by the end of the process.
func tellMain(request string) error {
	conn, err := net.Dial("unix", commandSocket)
	if err != nil {
		return fmt.Errorf("no main process with a probe flag or -crashable: %w", err)
	}
	fmt.Fprintln(conn, request)
	answer, err := bufio.NewReader(conn).ReadString('\n')
	if err == nil && answer != success {
		err = errors.New(strings.TrimSpace(answer))
	}
	return err
}
