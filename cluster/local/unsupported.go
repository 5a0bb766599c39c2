//go:build !linux

package local

import (
	"context"
	"errors"
	"io"

	"github.com/startline/startline/cluster"
)

var errNotLinux = errors.New("the local provider needs Linux: use --provider kind")

// Available says whether this process can start a local cluster.
func Available() bool { return false }

// Start starts a cluster, on Linux only.
func Start(context.Context, cluster.Options) (cluster.Cluster, error) { return nil, errNotLinux }

// Prepare builds what Start needs, on Linux only.
func Prepare(context.Context, cluster.Options) error { return errNotLinux }

// Clean has nothing to remove where no cluster can run.
func Clean(io.Writer) error { return nil }
