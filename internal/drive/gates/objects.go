package gates

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"text/template"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/startline/startline/cluster/existing"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
)

var (
	//go:embed manifests.yaml
	manifestText string
	manifests    = template.Must(template.New("").Parse(manifestText))

	clusterQueues = existing.KueueAPI.WithResource("clusterqueues")
	workloadsAPI  = existing.KueueAPI.WithResource("workloads")
)

// values fill in a manifest.
type values struct {
	Namespace                       string
	URL, CABundle                   string
	Flavor                          string
	Topology                        bool
	ClusterQueue, LocalQueue, Quota string
}

// create makes the objects of a manifest, to be deleted when the suite's pods are gone.
func (d *driver) create(ctx context.Context, manifest string, with values) error {
	with.Namespace = d.Namespace
	var text bytes.Buffer
	if err := manifests.ExecuteTemplate(&text, manifest, with); err != nil {
		return err
	}
	for documents := yaml.NewYAMLToJSONDecoder(&text); ; {
		object := &unstructured.Unstructured{}
		if err := documents.Decode(object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		object.SetLabels(d.Labels())
		if object.GetNamespace() == "" {
			d.mu.Lock()
			d.objects = append(d.objects, object)
			d.mu.Unlock()
		}
		// An interrupt must not cut this short: the clean-up could overtake it.
		if err := drive.Persist(ctx, func() error {
			_, err := d.resourceOf(object).Create(d.Watching, object, metav1.CreateOptions{})
			return client.IgnoreAlreadyExists(err)
		}); err != nil {
			return fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

func (d *driver) resourceOf(object *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return d.dynamic.Resource(resource).Namespace(object.GetNamespace())
}

// deleteObjects waits for Kueue's finalizers only in a cluster that outlives the run.
func (d *driver) deleteObjects(ctx context.Context) error {
	if err := drive.Each(ctx, d.objects, func(ctx context.Context, object *unstructured.Unstructured) error {
		return drive.Persist(ctx, func() error {
			return client.IgnoreNotFound(d.resourceOf(object).Delete(ctx, object.GetName(), metav1.DeleteOptions{}))
		})
	}); err != nil || !d.Info.Shared {
		return err
	}
	return drive.Each(ctx, d.objects, func(ctx context.Context, object *unstructured.Unstructured) error {
		return observe.Await(ctx, patience, "Kueue to let go of "+object.GetKind()+" "+object.GetName(), func(ctx context.Context) error {
			_, err := d.resourceOf(object).Get(ctx, object.GetName(), metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				return nil
			}
			return errors.Join(err, errors.New("it is still there"))
		})
	})
}

// patience bounds each step of the set-up and the clean-up.
const patience = time.Minute
