//go:build linux

package local

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/startline/startline/cluster"
)

// StartProgram implements [cluster.ProgramHost].
func (p *ControlPlane) StartProgram(_ context.Context, program cluster.Program) (cluster.Process, error) {
	if problems := validation.IsDNS1123Label(program.Name); len(problems) > 0 {
		return nil, fmt.Errorf("program name %q: %s", program.Name, problems[0])
	}
	for path := range program.Files {
		if dir := "/etc/" + program.Name + "/"; !strings.HasPrefix(filepath.Clean(path), dir) {
			return nil, fmt.Errorf("%s: file %s is not below %s", program.Name, path, dir)
		}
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
