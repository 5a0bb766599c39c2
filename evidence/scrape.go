package evidence

import "slices"

// Target is an endpoint that serves metrics.
type Target string

// The kubelet's endpoints. A controller's is named after its [Component].
const (
	KubeletMetrics Target = "kubelet"
	ProbeMetrics   Target = "probes"
)

// The kubelet's histograms that a run keeps.
const (
	PodStartSLI   = "kubelet_pod_start_sli_duration_seconds"
	PodStartTotal = "kubelet_pod_start_total_duration_seconds"
	PodStart      = "kubelet_pod_start_duration_seconds"
	RunSandbox    = "kubelet_run_podsandbox_duration_seconds"
	ImagePull     = "kubelet_image_pull_duration_seconds"
)

// ProbeTotal is the kubelet's counter of probes, at [ProbeMetrics].
const ProbeTotal = "prober_probe_total"

// Stage says where in a batch a scrape was taken.
type Stage string

// The stages of a batch.
const (
	Before    Stage = "before"    // no pod has been created
	Started   Stage = "started"   // every pod has started, or a restart is about to come
	Probed    Stage = "probed"    // the probes have been watched
	Recovered Stage = "recovered" // the pods are back after a restart
)

// Scrape is the series of interest from one scrape.
type Scrape struct {
	// At is copied from the record: when the answer had arrived.
	At     Time   `json:"-"`
	Sent   Time   `json:"sent"`
	Target Target `json:"target"`
	Node   string `json:"node,omitempty"`
	Stage  Stage  `json:"stage"`
	Error  string `json:"error,omitempty"`
	// ProcessStart is process_start_time_seconds. It changes when counters reset.
	ProcessStart float64  `json:"processStart,omitempty"`
	Series       []Series `json:"series,omitempty"`
}

// Series is a counter or a gauge, with Value, or a histogram.
type Series struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	Value  float64           `json:"value,omitempty"`
	Histogram
}

// Histogram is a Prometheus histogram, less its +Inf bucket, which is Count.
type Histogram struct {
	Count int64   `json:"count,omitempty"`
	Sum   float64 `json:"sum,omitempty"`
	// Buckets[i] counts the samples that are at most Bounds[i].
	Bounds  []float64 `json:"bounds,omitempty"`
	Buckets []int64   `json:"buckets,omitempty"`
}

// Find returns the series of a metric that have all the given labels.
func (s *Scrape) Find(name string, labels map[string]string) []Series {
	var found []Series
	for _, series := range s.Series {
		if series.Name == name && series.has(labels) {
			found = append(found, series)
		}
	}
	return found
}

func (s *Series) has(labels map[string]string) bool {
	for name, value := range labels {
		if s.Labels[name] != value {
			return false
		}
	}
	return true
}

// Gained returns what the matching histograms gained, together, since an
// earlier scrape. If the process restarted in between, that is all they hold.
// A histogram that is absent has no samples: the kubelet's appear with their first.
func (s *Scrape) Gained(earlier *Scrape, name string, labels map[string]string) Histogram {
	var gained Histogram
	for _, series := range s.Find(name, labels) {
		gained.add(series.Histogram, 1)
	}
	if s.SameProcess(earlier) {
		for _, series := range earlier.Find(name, labels) {
			gained.add(series.Histogram, -1)
		}
	}
	return gained
}

// SameProcess reports whether the counters have run on since an earlier scrape.
func (s *Scrape) SameProcess(earlier *Scrape) bool { return s.ProcessStart == earlier.ProcessStart }

func (h *Histogram) add(other Histogram, sign int64) {
	h.Count += sign * other.Count
	h.Sum += float64(sign) * other.Sum
	if h.Bounds == nil {
		h.Bounds, h.Buckets = slices.Clone(other.Bounds), make([]int64, len(other.Bounds))
	}
	for i := range min(len(h.Buckets), len(other.Buckets)) {
		h.Buckets[i] += sign * other.Buckets[i]
	}
}
