// Package providers starts a cluster by the name of its provider.
package providers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/existing"
	"github.com/startline/startline/cluster/kind"
	"github.com/startline/startline/cluster/local"
	"github.com/startline/startline/internal/components"
)

// The providers.
const (
	Local    = "local"
	Kind     = "kind"
	Existing = "existing"
)

// Resolve checks a provider's name. No name means local for root on Linux, and
// else kind: never existing.
func Resolve(name string) (string, error) {
	switch name = strings.ToLower(name); {
	case name == Local, name == Kind, name == Existing:
		return name, nil
	case name != "":
		return "", fmt.Errorf("there is no provider %q: use %s, %s or %s", name, Local, Kind, Existing)
	case local.Available():
		return Local, nil
	default:
		return Kind, nil
	}
}

// Start starts a cluster, or connects to an existing one.
func Start(ctx context.Context, name string, options cluster.Options) (cluster.Cluster, error) {
	switch name, err := Resolve(name); name {
	case Local:
		return local.Start(ctx, options)
	case Kind:
		return kind.Start(ctx, options)
	case Existing:
		return existing.Start(ctx, options)
	default:
		return nil, err
	}
}

// Prepare builds now what Start would build.
func Prepare(ctx context.Context, name string, options cluster.Options) error {
	name, err := Resolve(name)
	switch {
	case name == Local:
		return local.Prepare(ctx, options)
	case name == Kind && options.Kubelet != "":
		_, err = components.Store{Progress: options.Progress}.Kubelet(ctx, options)
	}
	return err
}

// Clean removes what dead runs left, and spares live ones. It looks into an
// existing cluster only when that provider is named.
func Clean(ctx context.Context, name string, options cluster.Options, progress io.Writer) error {
	resolved, err := Resolve(name)
	switch {
	case err != nil:
		return err
	case resolved == Existing:
		return existing.Clean(ctx, options, progress)
	case local.Available():
		err = local.Clean(progress)
	}
	return errors.Join(err, kind.Clean(progress))
}
