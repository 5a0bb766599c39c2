package gates

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/startline/startline/cluster/existing"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
)

const noMetrics = "an installed Kueue's metrics cannot be reached through the API server: they ask for a token, and its proxy passes none on"

// useInstalled uses the Kueue of a shared cluster, or says why there is none to use.
func (d *driver) useInstalled(ctx context.Context) error {
	_, err := d.Client.Discovery().ServerResourcesForGroupVersion(existing.KueueAPI.String())
	if apierrors.IsNotFound(err) {
		return drive.Skip(fmt.Sprintf("this cluster has no Kueue that serves %s, and startline installs nothing in a shared cluster", existing.KueueAPI))
	} else if err != nil {
		return fmt.Errorf("looking for Kueue: %w", err)
	}
	if err := existing.CheckRole(ctx, d.Config, existing.KueueRole); err != nil {
		return drive.Skip(err.Error())
	}
	if err := d.Open(ctx); err != nil {
		return err
	}
	// Kueue's webhook fails until its cache has the new namespace.
	if err := drive.Persist(ctx, func() error { return d.findGates(ctx) }); err != nil {
		return fmt.Errorf("trying a queued pod: %w", err)
	}
	if !d.gates[evidence.AdmissionGate] {
		return drive.Skip(`the installed Kueue does not gate the pods of a new namespace: it needs the "pod" integration, and a managedJobsNamespaceSelector that takes in the label ` + existing.RunLabel)
	}
	return nil
}
