package evidence

import "fmt"

// The scheduling gates that Kueue removes.
const (
	AdmissionGate = "kueue.x-k8s.io/admission"
	TopologyGate  = "kueue.x-k8s.io/topology"
	ElasticGate   = "kueue.x-k8s.io/elastic-job"
)

// The endpoints and the metrics that the gates suite reads.
const (
	KueueMetrics Target = "kueue"
	// GateRemovalSeconds is Kueue's histogram.
	GateRemovalSeconds = "kueue_pod_scheduling_gate_removal_seconds"

	APIServerMetrics Target = "kube-apiserver"
	// APIRequests is the API server's counter, of which only patches of pods are kept.
	APIRequests = "apiserver_request_total"
)

// Ungated is the stage at which a batch's gates are gone, or have been given up on.
const Ungated Stage = "ungated"

// KueueRecord is a record of the gates suite. Exactly one of its pointers is set.
type KueueRecord struct {
	Load     *KueueLoad    `json:"load,omitempty"`
	Pod      *QueuedPod    `json:"pod,omitempty"`
	Workload *Workload     `json:"workload,omitempty"`
	Release  *QuotaRelease `json:"release,omitempty"`
}

// KueueLoad says what a case asks of Kueue.
type KueueLoad struct {
	Case int `json:"case"`
	// Pods is how many each of its batches should have.
	Pods int `json:"pods"`
	// Gates are those that Kueue should remove and time, in that order.
	Gates []string `json:"gates"`
	// Grouped says that its Workloads are pod groups.
	Grouped bool `json:"grouped,omitempty"`
	// Spread says that its pods arrive evenly over whole seconds.
	Spread bool `json:"spread,omitempty"`
	// Flood says that so many of its pods are admitted at once that the watches fall behind.
	Flood bool `json:"flood,omitempty"`
	// Replaced says that it is one pod group, whose last pod comes late and takes the place of its first.
	Replaced bool `json:"replaced,omitempty"`
	// Held says that its ClusterQueues have no quota until a [QuotaRelease].
	Held bool `json:"held,omitempty"`
	// PatchFailure is the HTTP status with which the patches that remove its last
	// gate are made to fail for a while. No other case of its batch has the same.
	PatchFailure int `json:"patchFailure,omitempty"`
	// NoMetrics says why Kueue's metrics cannot be read.
	NoMetrics string `json:"noMetrics,omitempty"`
}

// LastGate returns the gate whose removal lets a pod be scheduled.
func (l *KueueLoad) LastGate() string { return l.Gates[len(l.Gates)-1] }

// QueuedPod says where a pod was queued.
type QueuedPod struct {
	Name string `json:"name"`
	// Owner is what its Workload stands for: the pod itself, its group or its Job.
	Owner        string `json:"owner"`
	ClusterQueue string `json:"clusterQueue"`
}

// Workload is a Workload as a watch first showed it, waiting or admitted.
type Workload struct {
	Owner string `json:"owner"`
	// AdmittedSince is the time of its Admitted condition in Unix seconds, which
	// is all that it has, by Kueue's clock. It is 0 while the Workload waits.
	AdmittedSince int64 `json:"admittedSince,omitempty"`
	Late          bool  `json:"late,omitempty"`
}

// QuotaRelease is recorded as the request that gives a held case its quota leaves.
type QuotaRelease struct {
	Case int `json:"case"`
}

// Kueue is what a suite saw of Kueue.
type Kueue struct {
	// Loads and Released are by case ID, Pods by name, and Admissions by owner.
	Loads      map[int]*KueueLoad
	Released   map[int]Time
	Pods       map[string]*QueuedPod
	Admissions map[string]Admission
}

// Admission is a Workload's first admission. It is not reached while that waits.
type Admission struct {
	Milestone
	// Since is the Workload's AdmittedSince.
	Since Time
}

// Admission returns that of the pod's Workload.
func (p *Pod) Admission() Admission {
	kueue := &p.Batch.Suite.Kueue
	if queued := kueue.Pods[p.Name]; queued != nil {
		return kueue.Admissions[queued.Owner]
	}
	return Admission{}
}

// Removal returns when the watch showed that the pod had lost a gate.
func (p *Pod) Removal(gate string) Milestone {
	for _, ungating := range p.Ungated {
		if ungating.Gate == gate {
			return ungating.Milestone
		}
	}
	return Milestone{}
}

func (s *Suite) applyKueue(at Time, record *KueueRecord) error {
	if s.Kueue.Loads == nil {
		s.Kueue = Kueue{map[int]*KueueLoad{}, map[int]Time{}, map[string]*QueuedPod{}, map[string]Admission{}}
	}
	switch kueue := &s.Kueue; {
	case record.Load != nil && len(record.Load.Gates) == 0:
		return fmt.Errorf("the load of case %d has no gate", record.Load.Case)
	case record.Load != nil:
		kueue.Loads[record.Load.Case] = record.Load
	case record.Pod != nil:
		kueue.Pods[record.Pod.Name] = record.Pod
	case record.Release != nil:
		kueue.Released[record.Release.Case] = at
	case record.Workload != nil:
		s.observeWorkload(at, record.Workload)
	default:
		return errUnknownRecord
	}
	return nil
}

func (s *Suite) observeWorkload(at Time, workload *Workload) {
	// As with pods, the clean-up is no evidence.
	if len(s.Batches) == 0 || s.Batches[len(s.Batches)-1].End != nil {
		return
	}
	admission := s.Kueue.Admissions[workload.Owner]
	if workload.AdmittedSince != 0 && !admission.Reached() {
		admission = Admission{Milestone{At: at, Late: workload.Late}, Time(workload.AdmittedSince) * 1e9}
	}
	s.Kueue.Admissions[workload.Owner] = admission
}

// PodPatches returns how many patches of pods the API server has answered with
// an HTTP status since an earlier scrape.
func (s *Scrape) PodPatches(earlier *Scrape, status int) int {
	total := func(scrape *Scrape) (sum float64) {
		for _, series := range scrape.Find(APIRequests, map[string]string{"code": fmt.Sprint(status)}) {
			sum += series.Value
		}
		return sum
	}
	return int(total(s) - total(earlier))
}
