//go:build linux

package local

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/internal/nodes"
)

// StartProgram implements [cluster.ProgramHost].
func (p *ControlPlane) StartProgram(_ context.Context, program cluster.Program) (cluster.Process, error) {
	if err := nodes.CheckProgram(program); err != nil {
		return nil, err
	}
	if err := p.sandbox.WriteFiles(program.Files); err != nil {
		return nil, err
	}
	binary, err := filepath.Abs(program.Binary)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(binary, program.Args...)
	cmd.Env = []string{"KUBECONFIG=" + kubeconfigFile}
	running := &runningProgram{exited: make(chan error, 1)}
	running.process, err = p.supervisor.startReporting(p.sandbox, program.Name, cmd, func(err error) { running.exited <- err })
	if err != nil {
		return nil, err
	}
	return running, nil
}

// DialProgram implements [cluster.ProgramHost].
func (p *ControlPlane) DialProgram(ctx context.Context, port int) (net.Conn, error) {
	return p.sandbox.Dial(ctx, fmt.Sprintf("%s:%d", loopback, port))
}

type runningProgram struct {
	process *process
	exited  chan error
}

func (r *runningProgram) Exited() <-chan error { return r.exited }

func (r *runningProgram) Stop() error { return r.process.stop(context.Background(), syscall.SIGKILL) }
