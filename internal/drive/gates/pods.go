package gates

import (
	"context"
	"fmt"
	"strconv"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
)

// Kueue's labels and annotations.
const (
	queueLabel              = "kueue.x-k8s.io/queue-name"
	groupLabel              = "kueue.x-k8s.io/pod-group-name"
	groupSizeAnnotation     = "kueue.x-k8s.io/pod-group-total-count"
	groupWorkloadAnnotation = "kueue.x-k8s.io/is-group-workload"
	topologyAnnotation      = "kueue.x-k8s.io/podset-unconstrained-topology"
	elasticAnnotation       = "kueue.x-k8s.io/elastic-job"
)

// noScheduler is the scheduler of pods that are never bound.
const noScheduler = "startline-none"

var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

// queuedPod returns a new pod of a load, in a LocalQueue.
func (d *driver) queuedPod(load Load, localQueue string) *corev1.Pod {
	pod := d.PlainPod()
	pod.Labels[queueLabel], pod.Annotations = localQueue, map[string]string{}
	pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1m")}
	if !load.Run {
		pod.Spec.SchedulerName = noScheduler
	}
	if load.Gate == evidence.TopologyGate {
		pod.Annotations[topologyAnnotation] = "true"
	}
	if load.Patch != "" {
		pod.Annotations[keepGateAnnotation] = load.Gate
	}
	return pod
}

// launches builds a load's pods, and records where each is queued.
func (d *driver) launches(load *queuedLoad) []drive.Launch {
	var launches []drive.Launch
	var owner string
	perOwner := max(load.Group, 1)
	if load.Replaced {
		perOwner = load.Pods
	}
	for i := range load.Pods {
		queue := load.queues[i/perOwner%len(load.queues)]
		pod := d.queuedPod(load.Load, queue.local)
		if i%perOwner == 0 {
			owner = pod.Name
		}
		if load.grouped() {
			pod.Labels[groupLabel], pod.Annotations[groupSizeAnnotation] = owner, strconv.Itoa(load.Group)
		}
		d.Record(evidence.Record{Kueue: &evidence.KueueRecord{Pod: &evidence.QueuedPod{Name: pod.Name, Owner: owner, ClusterQueue: queue.cluster}}})
		launches = append(launches, drive.Launch{Pod: pod, Case: load.id, Due: load.due(i)})
	}
	return launches
}

// elasticJob returns a Job of pods like one that queuedPod made.
func elasticJob(pod *corev1.Pod, pods int) *batchv1.Job {
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Labels: pod.Labels, Annotations: map[string]string{elasticAnnotation: "true"}},
		Spec:       batchv1.JobSpec{Parallelism: new(int32(pods)), Template: corev1.PodTemplateSpec{Spec: pod.Spec}},
	}
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	job.Spec.Template.Labels = labels.Merge(pod.Labels, nil)
	delete(job.Spec.Template.Labels, queueLabel)
	return job
}

// job is what the pods that the Job controller creates are recorded with.
type job struct {
	caseID       int
	clusterQueue string
	created      evidence.Time
}

// launchJobs has a group create each of a load's Jobs when it is due.
func (d *driver) launchJobs(ctx context.Context, group *errgroup.Group, load *queuedLoad) {
	for i := 0; i < load.Pods; i += load.Group {
		job := elasticJob(d.queuedPod(load.Load, load.queues[0].local), load.Group)
		group.Go(func() error {
			if err := observe.Sleep(ctx, load.due(i)); err != nil {
				return err
			}
			return d.createJob(ctx, load, job)
		})
	}
}

func (d *driver) createJob(ctx context.Context, load *queuedLoad, spec *batchv1.Job) error {
	d.mu.Lock()
	d.jobs[spec.Name] = job{load.id, load.queues[0].cluster, evidence.Now()}
	d.mu.Unlock()
	if err := drive.Persist(ctx, func() error {
		_, err := d.Client.BatchV1().Jobs(d.Namespace).Create(ctx, spec, metav1.CreateOptions{})
		return client.IgnoreAlreadyExists(err)
	}); err != nil {
		return fmt.Errorf("creating an elastic Job: %w", err)
	}
	return nil
}

// adoptJobPod enters a Job's pod in the evidence when the watch first shows it.
func (d *driver) adoptJobPod(change observe.Change) {
	pod, exists := change.Object.(*corev1.Pod)
	if !exists {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	owner := pod.Labels[batchv1.JobNameLabel]
	job, adopt := d.jobs[owner]
	if adopt {
		d.View(func(suite *evidence.Suite) { adopt = suite.Pod(pod.Name) == nil })
	}
	if adopt {
		d.Record(evidence.Record{Kueue: &evidence.KueueRecord{Pod: &evidence.QueuedPod{Name: pod.Name, Owner: owner, ClusterQueue: job.clusterQueue}}})
		d.Record(evidence.Record{At: job.created, Create: &evidence.Create{Pod: pod.Name, Case: job.caseID, Due: job.created}})
	}
}

// findGates learns which gates Kueue's webhooks add, from requests that create nothing.
func (d *driver) findGates(ctx context.Context) error {
	trial := d.queuedPod(Load{}, "trial")
	pod, err := d.Client.CoreV1().Pods(d.Namespace).Create(ctx, trial, dryRun)
	if err != nil {
		return err
	}
	gates := pod.Spec.SchedulingGates
	if !d.Info.Shared {
		job, err := d.Client.BatchV1().Jobs(d.Namespace).Create(ctx, elasticJob(trial, 1), dryRun)
		if err != nil {
			return err
		}
		gates = append(gates, job.Spec.Template.Spec.SchedulingGates...)
	}
	for _, gate := range gates {
		d.gates[gate.Name] = true
	}
	return nil
}
