package kind

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/internal/nodes"
)

// StartProgram runs it in the first node, whose network the API server uses.
func (c *kindCluster) StartProgram(ctx context.Context, program cluster.Program) (cluster.Process, error) {
	process, err := c.startProgram(ctx, c.nodes[0], program)
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", program.Name, err)
	}
	return process, nil
}

func (c *kindCluster) startProgram(ctx context.Context, n *node, program cluster.Program) (*process, error) {
	binary, err := n.installProgram(ctx, program)
	if err != nil {
		return nil, err
	}
	log, err := c.openLog(program.Name)
	if err != nil {
		return nil, err
	}
	output, err := n.Start(c.life, nil, `echo $$; KUBECONFIG=`+adminKubeconfig+` exec "$@" 2>&1`, append([]string{binary}, program.Args...)...)
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	lines := bufio.NewReader(output)
	pid, err := lines.ReadString('\n')
	if err != nil {
		return nil, errors.Join(err, output.Close(), log.Close())
	}

	var stopping atomic.Bool
	exited, gone := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(gone)
		defer log.Close()
		defer output.Close()
		_, err := io.Copy(log, lines)
		if !stopping.Load() && c.life.Err() == nil {
			exited <- fmt.Errorf("%s ended (see %[1]s.log): %w", program.Name, cmp.Or(err, errors.New("exit status 0")))
		}
	}()
	return &process{exited: exited, stop: sync.OnceValue(func() error {
		stopping.Store(true)
		select {
		case <-gone:
			return nil
		default:
		}
		if _, err := n.Run(c.life, nil, `kill -KILL "$1" || [[ ! -e /proc/$1 ]]`, strings.TrimSpace(pid)); err != nil && c.life.Err() == nil {
			return fmt.Errorf("stopping %s: %w", program.Name, err)
		}
		<-gone
		return nil
	})}, nil
}

// installProgram returns the path of the program's binary in the node.
func (n *node) installProgram(ctx context.Context, program cluster.Program) (string, error) {
	if err := nodes.CheckProgram(program); err != nil {
		return "", err
	}
	for file, content := range program.Files {
		if err := n.write(ctx, file, "600", bytes.NewReader(content)); err != nil {
			return "", err
		}
	}
	binary := path.Join(programDir, "programs", program.Name)
	return binary, n.upload(ctx, binary, program.Binary)
}

func (c *kindCluster) DialProgram(ctx context.Context, port int) (net.Conn, error) {
	return c.nodes[0].Dial(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
}

type process struct {
	exited <-chan error
	stop   func() error
}

func (p *process) Exited() <-chan error { return p.exited }
func (p *process) Stop() error          { return p.stop() }
