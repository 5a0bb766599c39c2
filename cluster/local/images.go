//go:build linux

package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/startline/startline/cluster"
)

// withRuntime calls do with a connection to the node's containerd.
func (n *node) withRuntime(do func(*grpc.ClientConn) error) error {
	boot := n.boot
	dial := func(context.Context, string) (conn net.Conn, err error) {
		err = boot.Enter(func() error {
			conn, err = net.Dial("unix", containerdSocket)
			return err
		})
		return conn, err
	}
	conn, err := grpc.NewClient("passthrough:///containerd", grpc.WithContextDialer(dial), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	return do(conn)
}

func (n *node) runtimeReady(ctx context.Context) error {
	return n.withRuntime(func(conn *grpc.ClientConn) error {
		response, err := cri.NewRuntimeServiceClient(conn).Status(ctx, &cri.StatusRequest{})
		for _, condition := range response.GetStatus().GetConditions() {
			if !condition.Status && (condition.Type == cri.RuntimeReady || condition.Type == cri.NetworkReady) {
				return errors.New(condition.Message)
			}
		}
		return err
	})
}

func (n *node) importImage(ctx context.Context, image archive) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(image.write(writer)) }()
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, n.plane.plan.programs["ctr"], "--namespace=k8s.io", "images", "import", "--local", "-")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = reader, &output, &output
	err := n.boot.Start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return fmt.Errorf("loading image %s on %s: %w: %s", image.name, n.name, err, bytes.TrimSpace(output.Bytes()))
	}
	return nil
}

// RemoveImages implements [cluster.ImageHost].
func (c *Cluster) RemoveImages(ctx context.Context, refs []string) error {
	var group errgroup.Group
	for _, n := range c.nodes {
		group.Go(func() error {
			n.mu.Lock()
			defer n.mu.Unlock()
			return n.withRuntime(func(conn *grpc.ClientConn) error {
				for _, ref := range refs {
					request := &cri.RemoveImageRequest{Image: &cri.ImageSpec{Image: ref}}
					if _, err := cri.NewImageServiceClient(conn).RemoveImage(ctx, request); err != nil {
						return fmt.Errorf("removing image %s from %s: %w", ref, n.name, err)
					}
				}
				return nil
			})
		})
	}
	return group.Wait()
}

// ListenRegistry implements [cluster.ImageHost]. The listener is on each
// node's own loopback, out of the host's reach.
func (c *Cluster) ListenRegistry(context.Context) (net.Listener, error) {
	all := &listeners{accepted: make(chan accepted), closed: make(chan struct{})}
	for _, n := range c.nodes {
		listener, err := n.machine.Listen(strings.Replace(cluster.RegistryAddress, "localhost", loopback.String(), 1))
		if err != nil {
			return nil, errors.Join(fmt.Errorf("registry on %s: %w", n.name, err), all.Close())
		}
		all.each = append(all.each, listener)
		go all.drain(listener)
	}
	return all, nil
}

// listeners makes one listener of several.
type listeners struct {
	each     []net.Listener
	accepted chan accepted
	closed   chan struct{}
	once     sync.Once
}

type accepted struct {
	conn net.Conn
	err  error
}

func (l *listeners) drain(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		select {
		case l.accepted <- accepted{conn, err}:
		case <-l.closed:
			if err == nil {
				conn.Close()
			}
			return
		}
	}
}

func (l *listeners) Accept() (net.Conn, error) {
	select {
	case next := <-l.accepted:
		return next.conn, next.err
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listeners) Addr() net.Addr { return l.each[0].Addr() }

func (l *listeners) Close() error {
	l.once.Do(func() {
		close(l.closed)
		for _, listener := range l.each {
			listener.Close()
		}
	})
	return nil
}
