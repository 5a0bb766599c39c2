// Package nodes has what the providers that own their nodes do alike, given a
// way to reach a node's sockets.
package nodes

import (
	"context"
	"fmt"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// Runtime dials a node's container runtime.
type Runtime func(context.Context) (net.Conn, error)

// Call calls do with a connection to the runtime.
func (dial Runtime) Call(do func(*grpc.ClientConn) error) error {
	conn, err := grpc.NewClient("passthrough:///containerd", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx) }))
	if err != nil {
		return err
	}
	defer conn.Close()
	return do(conn)
}

// RemoveImages goes through the CRI, which knows all the names that a pull gives an image.
func (dial Runtime) RemoveImages(ctx context.Context, refs []string) error {
	return dial.Call(func(conn *grpc.ClientConn) error {
		for _, ref := range refs {
			if _, err := cri.NewImageServiceClient(conn).RemoveImage(ctx, &cri.RemoveImageRequest{Image: &cri.ImageSpec{Image: ref}}); err != nil {
				return fmt.Errorf("removing image %s: %w", ref, err)
			}
		}
		return nil
	})
}
