//go:build linux

package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/components"
	"github.com/startline/startline/internal/images"
	"github.com/startline/startline/internal/kubeletconfig"
)

const (
	maxNodes          = 64
	maxSimulatedNodes = 5000
)

// plan is what a cluster will be made of: options checked, programs built.
type plan struct {
	info cluster.Info
	// programs holds absolute paths, by the program's name.
	programs      map[string]string
	kubeletConfig []byte
	images        []archive
	logDir        string
}

// archive is an image to put on every node.
type archive struct {
	name  string
	write func(io.Writer) error
}

func newPlan(ctx context.Context, options cluster.Options) (*plan, error) {
	if err := checkOptions(options); err != nil {
		return nil, err
	}
	p := &plan{programs: map[string]string{}, info: cluster.Info{
		Provider:     "local",
		Components:   map[string]cluster.Component{},
		FeatureGates: options.FeatureGates,
		SameClock:    true,
		Simulated:    options.Simulated,
	}}
	for i := range cmp.Or(options.Nodes, 1) {
		p.info.Nodes = append(p.info.Nodes, fmt.Sprintf("node-%d", i+1))
	}
	var err error
	if options.LogDir != "" {
		if p.logDir, err = filepath.Abs(options.LogDir); err != nil {
			return nil, err
		}
	}
	if p.kubeletConfig, err = kubeletconfig.FromOptions(options); err != nil {
		return nil, err
	}
	if p.info.KubeletConfig, err = kubeletconfig.Describe(p.kubeletConfig); err != nil {
		return nil, err
	}

	// The first error ends every build, so a mistake is reported at once.
	group, ctx := errgroup.WithContext(ctx)
	var mu sync.Mutex
	for name, find := range programs(ctx, options) {
		group.Go(func() error {
			binary, err := find(name)
			mu.Lock()
			defer mu.Unlock()
			p.programs[name], p.info.Components[name] = binary.Path, binary.Component
			return err
		})
	}
	group.Go(func() error { return p.findImages(ctx, options.LoadImages) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return p, components.CheckSkew(p.info.Components["kubelet"].Version, p.info.Components["kube-apiserver"].Version)
}

func checkOptions(options cluster.Options) error {
	var errs []error
	refuse := func(given bool, flag, why string) {
		if given {
			errs = append(errs, fmt.Errorf("%s %s", flag, why))
		}
	}
	const needsExisting, noKubelet = "needs --provider existing", "has no effect on simulated nodes, which run no kubelet"
	refuse(options.NodeImage != "", "--node-image", "needs --provider kind")
	refuse(options.Kubeconfig != "", "--kubeconfig", needsExisting)
	refuse(options.Context != "", "--context", needsExisting)
	refuse(options.NodeSelector != "", "--node-selector", needsExisting)
	refuse(options.ImageRepository != "", "--image-repository", needsExisting)
	limit := maxNodes
	if options.Simulated {
		limit = maxSimulatedNodes
		refuse(options.Kubelet != "", "--kubelet", noKubelet)
		refuse(options.KubeletConfig != "", "--kubelet-config", noKubelet)
		refuse(options.Runc != "", "--runc", noKubelet)
		refuse(len(options.LoadImages) > 0, "--load-image", noKubelet)
	}
	refuse(options.Nodes < 0 || options.Nodes > limit, "--nodes", fmt.Sprintf("must be from 1 to %d", limit))
	for _, program := range []string{"unshare", "mount"} {
		_, err := components.Require(program, "run `sudo apt-get install util-linux mount`")
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

type finder func(name string) (components.Binary, error)

// programs says how to get each program that the options call for.
func programs(ctx context.Context, options cluster.Options) map[string]finder {
	store := components.Store{Progress: options.Progress}
	kubernetes := func(name string) (components.Binary, error) { return store.Kubernetes(ctx, options.Kubernetes, name) }
	containerd := func(name string) (components.Binary, error) { return store.Containerd(ctx, name) }
	cni := func(name string) (components.Binary, error) { return store.CNI(ctx, name) }
	all := map[string]finder{
		"etcd":                    func(string) (components.Binary, error) { return store.Etcd(ctx) },
		"kube-apiserver":          kubernetes,
		"kube-scheduler":          kubernetes,
		"kube-controller-manager": kubernetes,
	}
	if options.Simulated {
		all["kwok"] = func(string) (components.Binary, error) { return store.KWOK(ctx) }
		return all
	}
	all["kubelet"] = func(string) (components.Binary, error) { return store.Kubelet(ctx, options) }
	all["runc"] = func(string) (components.Binary, error) { return findRunc(ctx, options.Runc) }
	all["containerd"], all["containerd-shim-runc-v2"], all["ctr"] = containerd, containerd, containerd
	all["ptp"], all["host-local"] = cni, cni
	return all
}

// findRunc returns the user's runtime, else the distribution's: built as the
// other components are, runc would lack libseccomp and start no pod.
func findRunc(ctx context.Context, given string) (binary components.Binary, err error) {
	path, err := exec.LookPath(given)
	if given == "" {
		path, err = components.Require("runc", "run `sudo apt-get install runc`, or pass --runc PATH")
	}
	// A bare name may also be that of a file in the working folder.
	if errors.Is(err, exec.ErrNotFound) {
		path, err = exec.LookPath("./" + given)
	}
	if err != nil {
		return binary, fmt.Errorf("no OCI runtime: %w", err)
	}
	if binary.Path, err = filepath.Abs(path); err != nil {
		return binary, err
	}
	output, err := exec.CommandContext(ctx, binary.Path, "--version").Output()
	_, version, found := bytes.Cut(output, []byte(" version "))
	if err != nil || !found {
		return binary, errors.Join(fmt.Errorf("%s is no OCI runtime: --version printed %.80q", path, output), err)
	}
	binary.Version, _, _ = strings.Cut(string(version), "\n")
	binary.SHA256, err = components.HashFile(binary.Path)
	return binary, err
}

func (p *plan) findImages(ctx context.Context, sources []string) error {
	witness, err := images.Witness(ctx, runtime.GOARCH)
	if err != nil {
		return err
	}
	p.info.WitnessImage = witness.Ref
	p.images = []archive{{witness.Ref, witness.WriteArchive}}
	for _, source := range sources {
		image, err := images.Load(ctx, source)
		if err != nil {
			return err
		}
		p.images = append(p.images, archive{source, image.WriteArchive})
	}
	return nil
}

// hostPaths are the paths that must stay visible in a sandbox, both as named
// and as their links resolve.
func (p *plan) hostPaths() []string {
	var paths []string
	keep := func(path string) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			paths = append(paths, path, resolved)
		}
	}
	for _, path := range p.programs {
		keep(path)
	}
	if p.logDir != "" {
		keep(p.logDir)
	}
	return paths
}

// searchPath is the PATH of the cluster's processes. containerd finds its shim there.
func (p *plan) searchPath() string {
	path := os.Getenv("PATH") + ":/usr/sbin:/usr/bin:/sbin:/bin"
	if shim, ok := p.programs["containerd-shim-runc-v2"]; ok {
		return filepath.Dir(shim) + ":" + path
	}
	return path
}
