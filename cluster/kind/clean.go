package kind

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"

	"github.com/startline/startline/internal/components"
)

const clusterLabel = "io.x-k8s.kind.cluster"

// ourNode matches the name of a node's container, and captures its cluster's.
var ourNode = regexp.MustCompile(`^(startline-[a-z2-7]{8})-(?:control-plane|worker\d*)$`)

// claim is a cluster's name, and a file that its run keeps locked while it lives.
type claim struct {
	name string
	lock *flock.Flock
}

func claimOf(name string) (*claim, error) {
	cache, err := components.CacheDir()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(cache, "kind")
	return &claim{name, flock.New(filepath.Join(dir, name))}, os.MkdirAll(dir, 0o755)
}

func newClaim() (*claim, error) {
	claim, err := claimOf("startline-" + strings.ToLower(rand.Text()[:8]))
	if err != nil {
		return nil, err
	}
	return claim, claim.lock.Lock()
}

// kubeconfig is never written. It keeps kind away from the user's.
func (c *claim) kubeconfig() string { return c.lock.Path() + ".kubeconfig" }

// Clean removes the clusters of runs that have died, and never that of a live
// one. With neither Docker nor Podman it does nothing.
func Clean(progress io.Writer) error {
	found, _ := engines(context.Background())
	var errs []error
	for _, engine := range found {
		errs = append(errs, engine.clean(cmp.Or(progress, io.Discard)))
	}
	return errors.Join(errs...)
}

func (e engine) clean(progress io.Writer) error {
	listing, err := e.run(context.Background(), nil, "ps", "--all", "--filter", "label="+clusterLabel, "--format", "{{.Names}} {{.State}}")
	if err != nil {
		return err
	}
	var errs []error
	for name, exited := range ourClusters(listing) {
		claim, err := claimOf(name)
		if err != nil {
			return err
		}
		if claim.takeOver(exited) {
			fmt.Fprintln(progress, "removing the kind cluster", name)
			errs = append(errs, e.remove(claim))
		}
	}
	return errors.Join(errs...)
}

// ourClusters says of each of startline's clusters whether all its nodes have exited.
func ourClusters(listing string) map[string]bool {
	exited := map[string]bool{}
	for line := range strings.Lines(listing) {
		container, state, _ := strings.Cut(line, " ")
		if match := ourNode.FindStringSubmatch(container); match != nil {
			others, seen := exited[match[1]]
			exited[match[1]] = (others || !seen) && strings.HasPrefix(strings.ToLower(state), "exited")
		}
	}
	return exited
}

// takeOver locks a claim if its run is dead. A run of another user of the
// engine has no file here, so only its nodes can tell.
func (c *claim) takeOver(nodesExited bool) bool {
	if _, err := os.Stat(c.lock.Path()); err != nil && !nodesExited {
		return false
	}
	locked, _ := c.lock.TryLock()
	return locked
}

// remove deletes a cluster and gives up its claim, whose file stays for
// [Clean] if the cluster does.
func (e engine) remove(claim *claim) error {
	defer claim.lock.Close()
	ctx := context.Background()
	// Podman would wait for an orderly shutdown. What fails here, Delete reports.
	if running, _ := e.run(ctx, nil, "ps", "--quiet", "--filter", "label="+clusterLabel+"="+claim.name); running != "" {
		_, _ = e.run(ctx, nil, append([]string{"kill"}, strings.Fields(running)...)...)
	}
	if err := e.provider().Delete(claim.name, claim.kubeconfig()); err != nil {
		return fmt.Errorf("removing the cluster %s: %w", claim.name, withOutput(err))
	}
	return os.Remove(claim.lock.Path())
}
