package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/internal/nodes"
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

func (c *kindCluster) RemoveImages(ctx context.Context, refs []string) error {
	return c.eachNode(ctx, func(ctx context.Context, _ int, n *node) error {
		containerd := func(ctx context.Context) (net.Conn, error) {
			return n.Dial(ctx, "unix", "/run/containerd/containerd.sock")
		}
		return nodes.Runtime(containerd).RemoveImages(ctx, refs)
	})
}

func (c *kindCluster) ListenRegistry(ctx context.Context) (net.Listener, error) {
	if !c.listening.CompareAndSwap(false, true) {
		return nil, errors.New("the registry's listener is already open")
	}
	all := nodes.NewListener(c.life, func() {
		for _, n := range c.nodes {
			_ = n.Unlisten(c.life) // a node that is gone listens no more
		}
		c.listening.Store(false)
	})
	for _, n := range c.nodes {
		if err := n.Listen(ctx, cluster.RegistryAddress); err != nil {
			return nil, errors.Join(fmt.Errorf("node %s: %w", n.name, err), all.Close())
		}
		all.Add(n.Accept)
	}
	return all, nil
}
