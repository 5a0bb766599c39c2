package existing

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata"

	"github.com/startline/startline/cluster"
)

const (
	// longDead is a silence that no disagreement between clocks explains.
	longDead = 10 * time.Minute

	removalTimeout = 5 * time.Minute
	pollInterval   = time.Second
)

// owned are the cluster-wide resources that carry [RunLabel].
var owned = []schema.GroupVersionResource{
	corev1.SchemeGroupVersion.WithResource("namespaces"),
	schedulingv1.SchemeGroupVersion.WithResource("priorityclasses"),
	KueueAPI.WithResource("clusterqueues"),
	KueueAPI.WithResource("resourceflavors"),
}

// KueueAPI is the version in which a run writes Kueue's objects.
var KueueAPI = schema.GroupVersion{Group: "kueue.x-k8s.io", Version: "v1beta2"}

// Clean removes what dead runs have left in the cluster of Options.Kubeconfig
// and Options.Context, and returns once it is gone. A run that showed life in
// the last ten minutes is watched for three times [AliveInterval], and left
// alone if it shows any more.
func Clean(ctx context.Context, options cluster.Options, progress io.Writer) error {
	config, err := loadConfig(options)
	if err != nil {
		return err
	}
	client, err := metadata.NewForConfig(forSetUp(config))
	if err != nil {
		return err
	}
	return cleaner{client, cmp.Or(progress, io.Discard), 3 * AliveInterval}.clean(ctx)
}

type cleaner struct {
	client   metadata.Interface
	progress io.Writer
	// patience is how long a run has to show that it is alive.
	patience time.Duration
}

// run is the objects that have one value of RunLabel.
type run struct {
	objects  []object
	lastSign time.Time
}

type object struct {
	resource schema.GroupVersionResource
	metav1.ObjectMeta
}

func (c cleaner) clean(ctx context.Context) error {
	dead, err := c.deadRuns(ctx)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(dead)) {
		for _, o := range dead[id].objects {
			fmt.Fprintf(c.progress, "removing %s/%s of run %s\n", o.resource.Resource, o.Name, id)
			err := c.client.Resource(o.resource).Delete(ctx, o.Name, *metav1.NewPreconditionDeleteOptions(string(o.UID)))
			if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
	}
	err = wait.PollUntilContextTimeout(ctx, pollInterval, removalTimeout, true, func(ctx context.Context) (bool, error) {
		left, err := c.runs(ctx)
		if err == nil {
			maps.DeleteFunc(dead, func(id string, _ run) bool { return left[id].objects == nil })
		}
		return len(dead) == 0, err
	})
	if err != nil {
		return fmt.Errorf("waiting for the runs %q to be removed: %w", slices.Sorted(maps.Keys(dead)), err)
	}
	return nil
}

// deadRuns compares a run's signs of life with each other, and not with our
// clock, unless they are very old.
func (c cleaner) deadRuns(ctx context.Context) (map[string]run, error) {
	silent, err := c.runs(ctx)
	if err != nil {
		return nil, err
	}
	recent := func(r run) bool { return time.Since(r.lastSign) < longDead }
	inDoubt := func() bool { return slices.ContainsFunc(slices.Collect(maps.Values(silent)), recent) }
	if !inDoubt() {
		return silent, nil
	}
	fmt.Fprintf(c.progress, "waiting up to %s to see which runs are alive\n", c.patience)
	deadline := time.Now().Add(c.patience)
	return silent, wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (bool, error) {
		now, err := c.runs(ctx)
		for id, r := range now {
			if before, ok := silent[id]; ok && r.lastSign.After(before.lastSign) {
				fmt.Fprintf(c.progress, "leaving run %s, which is alive\n", id)
				delete(silent, id)
			}
		}
		maps.DeleteFunc(silent, func(id string, _ run) bool { return now[id].objects == nil })
		return !inDoubt() || time.Now().After(deadline), err
	})
}

func (c cleaner) runs(ctx context.Context) (map[string]run, error) {
	runs := map[string]run{}
	for _, resource := range owned {
		list, err := c.client.Resource(resource).List(ctx, metav1.ListOptions{LabelSelector: RunLabel})
		if resource.Group == KueueAPI.Group && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) {
			// With no Kueue, or no right to it, a run has made none.
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", resource.Resource, err)
		}
		for _, item := range list.Items {
			r := runs[item.Labels[RunLabel]]
			r.objects = append(r.objects, object{resource, item.ObjectMeta})
			sign, err := time.Parse(time.RFC3339, item.Annotations[AliveAnnotation])
			if err != nil {
				sign = item.CreationTimestamp.Time
			}
			if sign.After(r.lastSign) {
				r.lastSign = sign
			}
			runs[item.Labels[RunLabel]] = r
		}
	}
	return runs, nil
}
