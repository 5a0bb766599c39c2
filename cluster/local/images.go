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

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/internal/nodes"
)

// runtime is the containerd of the node's present boot.
func (n *node) runtime() nodes.Runtime {
	boot := n.boot
	return func(context.Context) (conn net.Conn, err error) {
		err = boot.Enter(func() error {
			conn, err = net.Dial("unix", containerdSocket)
			return err
		})
		return conn, err
	}
}

func (n *node) runtimeReady(ctx context.Context) error {
	return n.runtime().Call(func(conn *grpc.ClientConn) error {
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
			if err := n.runtime().RemoveImages(ctx, refs); err != nil {
				return fmt.Errorf("%s: %w", n.name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// ListenRegistry implements [cluster.ImageHost]. The listener is on each
// node's own loopback, out of the host's reach.
func (c *Cluster) ListenRegistry(context.Context) (net.Listener, error) {
	var each []net.Listener
	all := nodes.NewListener(context.Background(), func() {
		for _, listener := range each {
			listener.Close()
		}
	})
	for _, n := range c.nodes {
		listener, err := n.machine.Listen(strings.Replace(cluster.RegistryAddress, "localhost", loopback.String(), 1))
		if err != nil {
			return nil, errors.Join(fmt.Errorf("registry on %s: %w", n.name, err), all.Close())
		}
		each = append(each, listener)
		all.Add(func(context.Context) (net.Conn, error) { return listener.Accept() })
	}
	return all, nil
}
