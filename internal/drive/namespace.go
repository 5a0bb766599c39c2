package drive

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/startline/startline/cluster/existing"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/observe"
)

// Labels returns the labels of every object that the run creates.
func (r *Rig) Labels() map[string]string { return map[string]string{existing.RunLabel: r.RunID} }

// Open creates the suite's namespace and watches its pods, once.
func (s *Session) Open(ctx context.Context) error {
	if s.opened {
		return nil
	}
	s.opened = true
	s.Leave(s.awaitNamespaceGone)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: s.Namespace, Labels: s.Labels(), Annotations: map[string]string{existing.AliveAnnotation: stamp()},
	}}
	// An interrupt must not cut this short: the clean-up could overtake it.
	if err := Persist(ctx, func() error {
		_, err := s.Client.CoreV1().Namespaces().Create(s.Watching, namespace, metav1.CreateOptions{})
		return ignore(err, apierrors.IsAlreadyExists)
	}); err != nil {
		return fmt.Errorf("creating namespace %s: %w", s.Namespace, err)
	}
	go s.keepAlive()
	// Pods are refused until this account exists, and its controller may lag.
	if err := s.CreateObjects(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}); err != nil {
		return err
	}
	return Persist(ctx, func() error {
		return Follow(s, s.Client.CoreV1().Pods(s.Namespace), observe.Watch{Changed: func(change observe.Change) {
			if s.Adopt != nil {
				s.Adopt(change)
			}
			if change.Deleted || !s.cleaning.Load() {
				s.Record(evidence.Record{At: change.At, Pod: observe.PodState(change)})
			}
		}})
	})
}

func stamp() string { return time.Now().UTC().Format(time.RFC3339) }

// keepAlive tells `startline clean` that the namespace belongs to a live run.
func (s *Session) keepAlive() {
	for s.Info.Shared && observe.Sleep(s.Watching, existing.AliveInterval) == nil {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, existing.AliveAnnotation, stamp())
		// The next beat makes up for one that is lost.
		_, _ = s.Client.CoreV1().Namespaces().Patch(s.Watching, s.Namespace, types.MergePatchType, patch, metav1.PatchOptions{})
	}
}

// deleteNamespace is for one whose pods have been deleted. Its controller first looks
// after 5 s, and then backs off for as long as it finds pods. So many pods get a head start.
func (s *Session) deleteNamespace(ctx context.Context) error {
	const goneInFiveSeconds = 30
	if len(s.resident) > goneInFiveSeconds {
		if _, err := s.Wait(ctx, patience, func(suite *evidence.Suite) bool {
			return slices.ContainsFunc(s.resident, func(name string) bool { return suite.Pod(name).Gone })
		}); err != nil {
			return err
		}
	}
	return Persist(ctx, func() error {
		err := s.Client.CoreV1().Namespaces().Delete(ctx, s.Namespace, metav1.DeleteOptions{})
		return ignore(ignore(err, apierrors.IsNotFound), apierrors.IsConflict)
	})
}

func (s *Session) awaitNamespaceGone(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		_, err := s.Client.CoreV1().Namespaces().Get(ctx, s.Namespace, metav1.GetOptions{})
		return apierrors.IsNotFound(err), nil
	})
	if err != nil {
		return fmt.Errorf("namespace %s is still there: %w", s.Namespace, err)
	}
	return nil
}

// CreateObjects puts ConfigMaps, Secrets and ServiceAccounts in the namespace,
// unless they are there.
func (s *Session) CreateObjects(ctx context.Context, objects ...runtime.Object) error {
	for _, object := range objects {
		var resource string
		switch object.(type) {
		case *corev1.ConfigMap:
			resource = "configmaps"
		case *corev1.Secret:
			resource = "secrets"
		case *corev1.ServiceAccount:
			resource = "serviceaccounts"
		default:
			return fmt.Errorf("a scenario cannot create a %T", object)
		}
		object = object.DeepCopyObject()
		named := object.(metav1.Object)
		named.SetNamespace(s.Namespace)
		named.SetLabels(s.Labels())
		if err := Persist(ctx, func() error {
			err := s.Client.CoreV1().RESTClient().Post().Namespace(s.Namespace).Resource(resource).Body(object).Do(ctx).Error()
			return ignore(err, apierrors.IsAlreadyExists)
		}); err != nil {
			return fmt.Errorf("creating %s/%s: %s", resource, named.GetName(), refusal(err))
		}
	}
	return nil
}

// PriorityClass returns the name of the run's class of a priority. Its pods
// never preempt, so they cannot displace anyone else's.
func (s *Session) PriorityClass(ctx context.Context, priority int32) (string, error) {
	class := &schedulingv1.PriorityClass{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("startline-%s-p%d", s.RunID, priority), Labels: s.Labels()},
		Value:      priority, PreemptionPolicy: new(corev1.PreemptNever),
	}
	classes := s.Client.SchedulingV1().PriorityClasses()
	s.Leave(func(ctx context.Context) error {
		return Persist(ctx, func() error {
			return ignore(classes.Delete(ctx, class.Name, metav1.DeleteOptions{}), apierrors.IsNotFound)
		})
	})
	return class.Name, Persist(ctx, func() error {
		_, err := classes.Create(s.Watching, class, metav1.CreateOptions{})
		return ignore(err, apierrors.IsAlreadyExists)
	})
}
