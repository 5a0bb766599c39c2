package drive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
)

// maxCRDBytes bounds a file of CRDs. etcd holds no object beyond 1.5 MiB.
const maxCRDBytes = 16 << 20

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// ReadCRDs returns the CustomResourceDefinitions of a file that holds nothing else.
func ReadCRDs(path string) ([]*unstructured.Unstructured, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxCRDBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxCRDBytes>>20)
	}
	documents := yaml.NewYAMLToJSONDecoder(transform.NewReader(io.LimitReader(file, maxCRDBytes), unicode.BOMOverride(transform.Nop)))
	var crds []*unstructured.Unstructured
	for {
		crd := &unstructured.Unstructured{}
		switch err := documents.Decode(&crd.Object); {
		case errors.Is(err, io.EOF) && len(crds) == 0:
			return nil, fmt.Errorf("%s holds no CustomResourceDefinition", path)
		case errors.Is(err, io.EOF):
			return crds, nil
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, err)
		case crd.Object == nil:
		case crd.GetKind() != "CustomResourceDefinition":
			return nil, fmt.Errorf("%s holds an object of kind %q, expected only CustomResourceDefinition", path, crd.GetKind())
		default:
			crds = append(crds, crd)
		}
	}
}

// InstallCRDs creates the CustomResourceDefinitions of some files, unless they
// are there, and waits until they are served. They stay, so it is not for a
// shared cluster.
func (s *Session) InstallCRDs(ctx context.Context, files ...string) error {
	return s.InstallEditedCRDs(ctx, func(*unstructured.Unstructured) {}, files...)
}

// InstallEditedCRDs is [Session.InstallCRDs] with a change to each of them.
func (s *Session) InstallEditedCRDs(ctx context.Context, edit func(*unstructured.Unstructured), files ...string) error {
	client, err := dynamic.NewForConfig(s.Config)
	if err != nil {
		return err
	}
	return Each(ctx, files, func(ctx context.Context, file string) error {
		crds, err := ReadCRDs(file)
		if err != nil {
			return err
		}
		return Each(ctx, crds, func(ctx context.Context, crd *unstructured.Unstructured) error {
			edit(crd)
			if err := s.installCRD(ctx, client, crd); err != nil {
				return fmt.Errorf("installing CRD %s: %w", crd.GetName(), err)
			}
			return nil
		})
	})
}

func (s *Session) installCRD(ctx context.Context, client dynamic.Interface, crd *unstructured.Unstructured) error {
	if err := Persist(ctx, func() error {
		_, err := client.Resource(crdResource).Create(ctx, crd, metav1.CreateOptions{})
		return ignore(err, apierrors.IsAlreadyExists)
	}); err != nil {
		return err
	}
	served, err := s.awaitServed(ctx, schema.ParseGroupResource(crd.GetName()))
	if err != nil {
		return err
	}
	// The first request starts the API server's cache. Were that a controller's
	// watch, it would be told to come back in a second.
	if _, err := client.Resource(served).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return err
	}
	return backdate(ctx, client.Resource(crdResource), crd.GetName())
}

// backdate makes a CRD seem long established. For its first 5 s the API server
// holds each create for 2 s, for the sake of peers that a cluster of ours lacks,
// and that would enter the measures.
func backdate(ctx context.Context, crds dynamic.ResourceInterface, name string) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		crd, err := crds.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		field, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "status", "conditions")
		conditions, _ := field.([]any)
		for _, condition := range conditions {
			condition.(map[string]any)["lastTransitionTime"] = time.Now().Add(-time.Hour).Format(time.RFC3339)
		}
		_, err = crds.UpdateStatus(ctx, crd, metav1.UpdateOptions{})
		return err
	})
}

// awaitServed asks discovery, as a controller does: that lags behind a CRD's
// own status, and a controller that does not find its resource there exits.
func (s *Session) awaitServed(ctx context.Context, resource schema.GroupResource) (served schema.GroupVersionResource, err error) {
	if err := wait.PollUntilContextTimeout(ctx, pollPause, patience, false, func(context.Context) (bool, error) {
		// Another group's failure to answer is no matter.
		_, lists, _ := s.Client.Discovery().ServerGroupsAndResources()
		return slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
			version, _ := schema.ParseGroupVersion(list.GroupVersion)
			served = version.WithResource(resource.Resource)
			return version.Group == resource.Group &&
				slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Resource })
		}), nil
	}); err != nil {
		return served, fmt.Errorf("it is not served: %w", err)
	}
	return served, nil
}
