package readiness

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/components"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
)

// Controller is the files of a build of node-readiness-controller. The zero
// value means that the user gave none.
type Controller struct{ Binary, CRD string }

const howToSupply = "give a build of kubernetes-sigs/node-readiness-controller with --node-readiness-controller PATH, " +
	"and the file in its config/crd/bases with --node-readiness-crd FILE"

// Check reports what is wrong with the files, without running anything.
func (c Controller) Check() error {
	if c == (Controller{}) {
		return nil
	}
	_, err := c.inspect()
	return err
}

func (c Controller) inspect() (components.Binary, error) {
	if c.Binary == "" || c.CRD == "" {
		return components.Binary{}, errors.New("--node-readiness-controller and --node-readiness-crd go together: " + howToSupply)
	}
	binary, badBinary := components.Inspect(c.Binary)
	if badBinary != nil {
		badBinary = fmt.Errorf("--node-readiness-controller: %w", badBinary)
	}
	crds, badCRD := drive.ReadCRDs(c.CRD)
	wanted := ruleResource.GroupResource().String()
	if badCRD == nil && !slices.ContainsFunc(crds, func(crd *unstructured.Unstructured) bool { return crd.GetName() == wanted }) {
		badCRD = fmt.Errorf("%s defines %s, expected %s", c.CRD, crds[0].GetName(), wanted)
	}
	if badCRD != nil {
		badCRD = fmt.Errorf("--node-readiness-crd: %w", badCRD)
	}
	return binary, errors.Join(badBinary, badCRD)
}

// metricsAddress keeps clear of the ports that Kueue takes.
const metricsAddress = "127.0.0.1:8090"

// start runs the controller as it ships, but for its ports, and waits until it serves.
func (d *driver) start(ctx context.Context, host cluster.ProgramHost, c Controller) error {
	binary, err := c.inspect()
	if err != nil {
		return err
	}
	if err := d.InstallCRDs(ctx, c.CRD); err != nil {
		return err
	}
	if err := d.StartController(ctx, host, cluster.Program{
		Name: evidence.ReadinessController, Binary: binary.Path,
		Args: []string{"--metrics-bind-address=" + metricsAddress, "--health-probe-bind-address=0"},
	}, binary.Component); err != nil {
		return err
	}
	client := &http.Client{Transport: drive.ProgramTransport(host)}
	d.Defer(func(context.Context) error {
		client.CloseIdleConnections()
		return nil
	})
	d.metrics.Fetch = observe.Get(client, "http://"+metricsAddress+"/metrics")
	return observe.Await(ctx, 2*patience, "the controller's metrics (see logs/"+evidence.ReadinessController+".log)", func(ctx context.Context) error {
		_, err := d.metrics.Fetch(ctx)
		return err
	})
}
