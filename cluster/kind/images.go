package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/startline/startline/cluster"
)

// importArchive unpacks for the snapshotter that the node's entrypoint chose.
const importArchive = `snapshotter=$(sed -n 's/^ *snapshotter = "\(.*\)"/\1/p' /etc/containerd/config.toml | head -n 1)
	ctr --namespace=k8s.io images import --snapshotter="$snapshotter" -`

func (c *kindCluster) loadImages(ctx context.Context, _ int, n *node) error {
	if err := n.load(ctx, c.witness.Ref, c.witness.WriteArchive); err != nil {
		return err
	}
	for _, image := range c.loaded {
		if err := n.load(ctx, image.Source, image.WriteArchive); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) load(ctx context.Context, name string, writeArchive func(io.Writer) error) error {
	archive, w := io.Pipe()
	defer archive.Close()
	go func() { w.CloseWithError(writeArchive(w)) }()
	if _, err := n.Run(ctx, archive, importArchive); err != nil {
		return fmt.Errorf("importing %s: %w", name, err)
	}
	return nil
}

// RemoveImages goes through the CRI, which knows all the names that a pull gives an image.
func (c *kindCluster) RemoveImages(ctx context.Context, refs []string) error {
	return c.eachNode(ctx, func(ctx context.Context, _ int, n *node) error {
		conn, err := grpc.NewClient("passthrough:///containerd", grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
				return n.Dial(ctx, "unix", "/run/containerd/containerd.sock")
			}))
		if err != nil {
			return err
		}
		defer conn.Close()
		for _, ref := range refs {
			if _, err := cri.NewImageServiceClient(conn).RemoveImage(ctx, &cri.RemoveImageRequest{Image: &cri.ImageSpec{Image: ref}}); err != nil {
				return fmt.Errorf("removing %s: %w", ref, err)
			}
		}
		return nil
	})
}

func (c *kindCluster) ListenRegistry(ctx context.Context) (net.Listener, error) {
	if !c.listening.CompareAndSwap(false, true) {
		return nil, errors.New("the registry's listener is already open")
	}
	open, cancel := context.WithCancel(c.life)
	listener := &registryListener{conns: make(chan net.Conn), closed: open.Done()}
	listener.close = sync.OnceFunc(func() {
		cancel()
		for _, n := range c.nodes {
			_ = n.Unlisten(c.life) // a node that is gone listens no more
		}
		c.listening.Store(false)
	})
	for _, n := range c.nodes {
		if err := n.Listen(ctx, cluster.RegistryAddress); err != nil {
			listener.close()
			return nil, fmt.Errorf("node %s: %w", n.name, err)
		}
		go listener.acceptFrom(open, n)
	}
	return listener, nil
}

// registryListener gathers the connections that the agents accept.
type registryListener struct {
	conns  chan net.Conn
	closed <-chan struct{}
	close  func()
}

func (l *registryListener) acceptFrom(ctx context.Context, n *node) {
	for {
		conn, err := n.Accept(ctx)
		if err != nil {
			return // the listener is closed, or the node's end has reached Crashed
		}
		select {
		case l.conns <- conn:
		case <-l.closed:
			conn.Close()
		}
	}
}

func (l *registryListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *registryListener) Close() error {
	l.close()
	return nil
}

func (l *registryListener) Addr() net.Addr {
	return &net.UnixAddr{Net: "tcp", Name: cluster.RegistryAddress}
}
