// Package gates puts a real Kueue under load, and records when it admits
// Workloads, when it removes their pods' gates, and what it reports of that.
package gates

import (
	"context"
	"io"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
)

// Options say which Kueue to run, and how long to bear with it.
type Options struct {
	// Kueue is a version or a binary, and Config a file to lay over the shipped configuration.
	Kueue, Config string
	// Timeout is how long Kueue may make no progress before its pods count as stuck.
	Timeout  time.Duration
	Progress io.Writer
}

// driver is a session with a Kueue in it.
type driver struct {
	*drive.Session
	options Options
	dynamic dynamic.Interface
	// gates are those that Kueue's webhooks were seen to add.
	gates map[string]bool
	// metrics is nil for a Kueue that is not the suite's own.
	metrics *observe.Endpoint

	mu sync.Mutex
	// objects are the cluster-wide ones that the suite has created.
	objects []*unstructured.Unstructured
	// jobs are, by name, those of the open batch.
	jobs map[string]job
}

// Run runs batches of loads, one after another. The loads of a batch run side by side.
func Run(ctx context.Context, session *drive.Session, options Options, batches [][]Load) error {
	d, err := open(ctx, session, options)
	if err != nil {
		return err
	}
	declared, err := d.declare(ctx, batches)
	if err != nil {
		return err
	}
	for i, loads := range declared {
		d.Logf("batch %d of %d: %s", i+1, len(declared), describe(loads))
		if err := d.run(ctx, loads); err != nil {
			return err
		}
	}
	return nil
}

// Rounds returns a round that runs one load.
func Rounds(ctx context.Context, session *drive.Session, options Options, load Load) (drive.Round, error) {
	d, err := open(ctx, session, options)
	if err != nil {
		return nil, err
	}
	declared, err := d.declare(ctx, [][]Load{{load}})
	if err != nil {
		return nil, err
	}
	if len(declared) == 0 {
		return nil, drive.Skip(d.lacks(load))
	}
	return func(ctx context.Context, warmUp bool) error {
		round := *declared[0][0]
		if warmUp {
			round.id = 0
		}
		return d.run(ctx, []*queuedLoad{&round})
	}, nil
}

func open(ctx context.Context, session *drive.Session, options Options) (d *driver, err error) {
	d = &driver{Session: session, options: options, gates: map[string]bool{}, jobs: map[string]job{}}
	if d.dynamic, err = dynamic.NewForConfig(session.Config); err != nil {
		return nil, err
	}
	session.Adopt = d.adoptJobPod
	session.Defer(d.deleteObjects)
	switch host, hosts := session.Cluster.(cluster.ProgramHost); {
	case session.Info.Shared:
		err = d.useInstalled(ctx)
	case hosts:
		err = d.startKueue(ctx, host)
	default:
		err = drive.Skip("this cluster cannot run Kueue beside its API server")
	}
	if err != nil {
		return nil, err
	}
	return d, d.watchWorkloads(ctx)
}

// watchWorkloads records each Workload when it is first seen, and first seen admitted.
func (d *driver) watchWorkloads(ctx context.Context) error {
	admitted := map[string]bool{}
	return drive.Persist(ctx, func() error {
		return drive.Follow(d.Session, d.dynamic.Resource(workloadsAPI).Namespace(d.Namespace), observe.Watch{Changed: func(change observe.Change) {
			object, exists := change.Object.(*unstructured.Unstructured)
			was, seen := admitted[change.Name]
			if !exists || was {
				return
			}
			workload := &evidence.Workload{Owner: ownerOf(object), AdmittedSince: admittedSince(object), Late: change.Late}
			if admitted[change.Name] = workload.AdmittedSince != 0; !seen || admitted[change.Name] {
				d.Record(evidence.Record{At: change.At, Kueue: &evidence.KueueRecord{Workload: workload}})
			}
		}})
	})
}

// ownerOf relies on a pod group's Workload having the group's name.
func ownerOf(workload *unstructured.Unstructured) string {
	owners := workload.GetOwnerReferences()
	if len(owners) == 0 || workload.GetAnnotations()[groupWorkloadAnnotation] == "true" {
		return workload.GetName()
	}
	return owners[0].Name
}

func admittedSince(workload *unstructured.Unstructured) int64 {
	if condition := conditionOf(workload, "Admitted"); condition.Status == metav1.ConditionTrue {
		return condition.LastTransitionTime.Unix()
	}
	return 0
}
