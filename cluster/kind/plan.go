package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/kind/pkg/apis/config/defaults"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/components"
	"github.com/startline/startline/internal/images"
	"github.com/startline/startline/internal/kubeletconfig"
	"github.com/startline/startline/internal/witness"
)

// maxNodes is how many pod subnets there are.
const maxNodes = 64

// plan is all that a cluster is made from, found before any container starts.
type plan struct {
	cluster.Options
	engine        engine
	image         string
	kubelet       components.Binary // zero for the image's own
	runc          string            // empty for the image's own
	kubeletConfig []byte
	agent         string
	witness       images.Image
	loaded        []images.Loaded
}

func newPlan(ctx context.Context, options cluster.Options) (*plan, error) {
	p := &plan{Options: options}
	p.Nodes = cmp.Or(p.Nodes, 1)
	if err := p.readOptions(ctx); err != nil {
		return nil, err
	}
	found, err := engines(ctx)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	p.engine = found[0]
	arch, err := p.engine.ensureImage(ctx, p.image, p.Progress)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if p.Kubelet != "" {
		if _, err := version.ParseSemantic(p.Kubelet); err == nil && arch != runtime.GOARCH {
			return nil, fmt.Errorf("--kubelet %s would be built for %s, but the nodes are %s: give a path", p.Kubelet, runtime.GOARCH, arch)
		}
		if p.kubelet, err = (components.Store{Progress: p.Progress}).Kubelet(ctx, options); err != nil {
			return nil, err
		}
	}
	if p.agent, err = witness.Binary(ctx, arch); err != nil {
		return nil, err
	}
	p.witness, err = images.Witness(ctx, arch)
	return p, err
}

// readOptions reports every fault at once.
func (p *plan) readOptions(ctx context.Context) error {
	var errs []error
	check := func(flag string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s%w", flag, err))
		}
	}
	if p.Simulated {
		check("", errors.New("simulated nodes need --provider local"))
	}
	if p.Kubeconfig+p.Context+p.NodeSelector+p.ImageRepository != "" {
		check("", errors.New("--kubeconfig, --context, --node-selector and --image-repository need --provider existing"))
	}
	if p.Nodes < 1 || p.Nodes > maxNodes {
		check("--nodes: ", fmt.Errorf("%d is not from 1 to %d", p.Nodes, maxNodes))
	}
	var err error
	p.image, err = nodeImage(p.Options)
	check("--kubernetes: ", err)
	p.kubeletConfig, err = kubeletconfig.FromOptions(p.Options)
	check("", err)
	if p.Runc != "" {
		p.runc, err = exec.LookPath(p.Runc)
		check("--runc: ", err)
	}
	for _, source := range p.LoadImages {
		image, err := images.Load(ctx, source)
		check("--load-image: ", err)
		p.loaded = append(p.loaded, image)
	}
	return errors.Join(errs...)
}

func nodeImage(options cluster.Options) (string, error) {
	if options.Kubernetes == "" {
		return cmp.Or(options.NodeImage, defaults.Image), nil
	}
	wanted, err := version.ParseSemantic(options.Kubernetes)
	if err != nil {
		return "", fmt.Errorf("%q is not a version, such as v1.37.0; for your own binaries, give --node-image one from \"kind build node-image\"", options.Kubernetes)
	}
	return cmp.Or(options.NodeImage, "kindest/node:v"+wanted.String()), nil
}

// checkVersion holds the options against the Kubernetes that the image turns out to have.
func (p *plan) checkVersion(inImage string) error {
	if wanted, err := version.ParseSemantic(p.Kubernetes); err == nil && "v"+wanted.String() != inImage {
		return fmt.Errorf("--kubernetes is %s, but the node image %s has %s", p.Kubernetes, p.image, inImage)
	}
	if err := components.CheckSkew(p.kubelet.Version, inImage); err != nil {
		return fmt.Errorf("%w (on kind, --node-image takes the place of --kubernetes DIR)", err)
	}
	return nil
}
