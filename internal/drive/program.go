package drive

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
)

// Supervise fails and ends the run if a program under test crashes before stop
// is called.
func (r *Rig) Supervise(crashed <-chan error) (stop func()) {
	ctx, stop := context.WithCancel(r.background)
	go func() {
		select {
		case err := <-crashed:
			if err != nil && ctx.Err() == nil {
				r.journal.Append(evidence.Record{Crash: &evidence.Crash{Error: err.Error()}})
				r.abort(err)
			}
		case <-ctx.Done():
		}
	}()
	return stop
}

// StartController runs a controller beside the API server until the suite's
// pods are gone, and records which build it is.
func (s *Session) StartController(ctx context.Context, host cluster.ProgramHost, program cluster.Program, build cluster.Component) error {
	s.Record(evidence.Record{Component: &evidence.Component{Name: program.Name, Component: build}})
	process, err := host.StartProgram(ctx, program)
	if err != nil {
		return fmt.Errorf("starting %s: %w", program.Name, err)
	}
	unsupervise := s.Supervise(process.Exited())
	s.Defer(func(context.Context) error {
		unsupervise()
		return process.Stop()
	})
	return nil
}

// ProgramTransport reaches a controller's ports, whatever host a URL names.
func ProgramTransport(host cluster.ProgramHost) *http.Transport {
	return &http.Transport{DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
		_, digits, _ := net.SplitHostPort(address)
		port, err := strconv.Atoi(digits)
		if err != nil {
			return nil, err
		}
		return host.DialProgram(ctx, port)
	}}
}
