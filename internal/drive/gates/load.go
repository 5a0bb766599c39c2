package gates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
	"github.com/startline/startline/workloads"
)

// Load is one case. It has ClusterQueues of its own, which keep its samples
// apart from the others' in Kueue's histogram.
type Load struct {
	// Name is that of its scenario in reports.
	Name string
	// Gate is the last of the pods' gates. Default: [evidence.AdmissionGate].
	Gate string
	Pods int
	// Rate is pods a second, in bursts of Burst. With no Rate all come at once.
	Rate  float64
	Burst int
	// Delay is from the start of the batch until the first pod.
	Delay time.Duration
	// Group is the number of pods in each pod group, or elastic Job; 0 is for single pods.
	Group         int
	ClusterQueues int
	// Held keeps the quota at zero until all the Workloads wait for it.
	Held bool
	// Replaced makes the pods one group, and one more that comes late in place of its first.
	Replaced bool
	// Patch is what becomes of Kueue's first attempts to remove Gate.
	Patch PatchFault
	// Run lets the pods be scheduled and started. Others are never bound.
	Run        bool
	Thresholds []workloads.Threshold
}

// PatchFault is a way for a patch to fail.
type PatchFault string

// The ways for a patch to fail.
const (
	Refused     PatchFault = "refused"
	Conflicting PatchFault = "conflicting"
)

// BatchPeriod is how long Kueue gathers the changes of pods, by design, before it
// removes their topology or elastic-job gates.
const BatchPeriod = time.Second

// queuedLoad is a load with a case and queues.
type queuedLoad struct {
	Load
	id     int
	queues []queue
}

type queue struct{ local, cluster string }

// replacementDelay is twice what rounding can add to the samples of three pods.
const replacementDelay = 6 * time.Second

// ampleQuota is in CPUs, of which a pod asks for a thousandth.
const ampleQuota = "1000"

func (l Load) gates() []string {
	if l.Gate == evidence.TopologyGate {
		return []string{evidence.AdmissionGate, l.Gate}
	}
	return []string{l.Gate}
}

func (l Load) grouped() bool { return l.Group > 0 && l.Gate != evidence.ElasticGate }

// floods reports whether more pods are admitted at once than two cores keep up with.
func (l Load) floods() bool {
	const most = 10
	return l.Burst > most || l.Pods > most && (l.Rate == 0 || l.Held)
}

// patchFailure follows the policy in manifests.yaml.
func (l Load) patchFailure() int {
	switch {
	case l.Patch == Conflicting:
		return http.StatusConflict
	case l.Patch == Refused && l.Gate == evidence.TopologyGate:
		return http.StatusUnprocessableEntity
	case l.Patch == Refused:
		return http.StatusForbidden
	}
	return 0
}

// due returns when a pod arrives. Those of a group come together.
func (l Load) due(pod int) time.Duration {
	if l.Replaced && pod == l.Group {
		return l.Delay + replacementDelay
	}
	if l.Rate == 0 {
		return l.Delay
	}
	pod -= pod % max(l.Burst, l.Group, 1)
	return l.Delay + time.Duration(float64(pod)/l.Rate*float64(time.Second))
}

func (l Load) params() workloads.Params {
	params := workloads.Params{"gate": workloads.Value(path.Base(l.Gate))}
	if l.Group > 0 {
		params["group"] = workloads.Int(l.Group)
	}
	if l.ClusterQueues > 1 {
		params["clusterQueues"] = workloads.Int(l.ClusterQueues)
	}
	return params
}

func describe(loads []*queuedLoad) string {
	var names []string
	var pods int
	for _, load := range loads {
		names, pods = append(names, load.Name), pods+load.Pods
	}
	return fmt.Sprintf("%d pods (%s)", pods, strings.Join(slices.Compact(names), ", "))
}

// lacks says why a load cannot run here.
func (d *driver) lacks(load Load) string {
	switch {
	case d.Info.Shared && load.Patch != "":
		return "in a shared cluster startline installs no admission policy, and cannot count failed patches"
	case d.Info.Shared && load.Gate != evidence.AdmissionGate:
		return "in a shared cluster startline creates no Job, and reserves no room on nodes through a Topology"
	case !d.gates[load.Gate]:
		return fmt.Sprintf("this Kueue does not add the gate %s: see the featureGates and integrations of --kueue-config", load.Gate)
	}
	return ""
}

// declare records the loads' cases, and returns those that can run once their queues are active.
func (d *driver) declare(ctx context.Context, batches [][]Load) ([][]*queuedLoad, error) {
	var declared [][]*queuedLoad
	for _, loads := range batches {
		var runnable []*queuedLoad
		for _, load := range loads {
			load.Gate = cmp.Or(load.Gate, evidence.AdmissionGate)
			// A Kueue that waits for pods to be ready would hold up everyone else's behind one that is never bound.
			load.Run = load.Run || d.Info.Shared
			if queued := d.addCase(load); queued != nil {
				runnable = append(runnable, queued)
			}
		}
		if runnable != nil {
			declared = append(declared, runnable)
		}
	}
	return declared, d.createQueues(ctx, slices.Concat(declared...))
}

func (d *driver) addCase(load Load) *queuedLoad {
	skipped := d.lacks(load)
	id := d.AddCase(evidence.CasePlan{
		Scenario: load.Name, Spec: workloads.Case{Params: load.params()}, Thresholds: load.Thresholds, Unbound: !load.Run, Skipped: skipped,
	})
	plan := &evidence.KueueLoad{
		Case: id, Pods: load.Pods, Gates: load.gates(), Grouped: load.grouped(), Held: load.Held, PatchFailure: load.patchFailure(),
		Spread: load.Rate > 0 && float64(load.Pods) >= load.Rate && max(load.Burst, load.Group) == 0 && !load.Held,
		Flood:  load.floods(), Replaced: load.Replaced,
	}
	if d.metrics == nil {
		plan.NoMetrics = noMetrics
	}
	d.Record(evidence.Record{Kueue: &evidence.KueueRecord{Load: plan}})
	if skipped != "" {
		return nil
	}
	queued := &queuedLoad{Load: load, id: id}
	for i := range max(load.ClusterQueues, 1) {
		// The names differ so that a mix-up of the two in a label shows.
		local := fmt.Sprintf("case-%d-%d", id, i+1)
		queued.queues = append(queued.queues, queue{local, d.Namespace + "-" + local})
	}
	return queued
}

func (d *driver) createQueues(ctx context.Context, loads []*queuedLoad) error {
	var queues []values
	flavors := map[string]bool{}
	for _, load := range loads {
		with := values{Flavor: d.Namespace, Quota: ampleQuota, Topology: load.Gate == evidence.TopologyGate}
		if with.Topology {
			with.Flavor += "-topology"
		}
		if load.Held {
			with.Quota = "0"
		}
		if !flavors[with.Flavor] {
			flavors[with.Flavor] = true
			if err := d.create(ctx, "flavor", with); err != nil {
				return err
			}
		}
		for _, queue := range load.queues {
			with.LocalQueue, with.ClusterQueue = queue.local, queue.cluster
			queues = append(queues, with)
		}
	}
	if err := drive.Each(ctx, queues, func(ctx context.Context, with values) error { return d.create(ctx, "queue", with) }); err != nil {
		return err
	}
	for _, with := range queues {
		if err := observe.Await(ctx, patience, "ClusterQueue "+with.ClusterQueue+" to be active", func(ctx context.Context) error {
			queue, err := d.dynamic.Resource(clusterQueues).Get(ctx, with.ClusterQueue, metav1.GetOptions{})
			if err != nil {
				return err
			}
			if active := conditionOf(queue, "Active"); active.Status != metav1.ConditionTrue {
				return errors.New(cmp.Or(active.Message, "Kueue has not looked at it"))
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// conditionOf returns the zero condition if the object has none of that type.
func conditionOf(object *unstructured.Unstructured, conditionType string) metav1.Condition {
	var status struct {
		Conditions []metav1.Condition `json:"conditions"`
	}
	fields, _ := object.Object["status"].(map[string]any)
	// The API server has held the conditions to their schema.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status)
	return *cmp.Or(meta.FindStatusCondition(status.Conditions, conditionType), &metav1.Condition{})
}
