package drive

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/observe"
)

// settleTimeout is how long a kubelet gets to publish the samples that it owes.
const settleTimeout = 3 * time.Second

func (s *Session) kubeletEndpoint(node string) observe.Endpoint {
	return observe.Endpoint{
		Target: evidence.KubeletMetrics, Node: node, Fetch: s.kubelet(node, "metrics").DoRaw,
		Metrics: []string{evidence.PodStartSLI, evidence.PodStartTotal, evidence.PodStart, evidence.RunSandbox, evidence.ImagePull},
	}
}

// Snapshot records each kubelet's histograms, with the lines that its log has
// gained since the batch's last snapshot. The first, at [evidence.Before], is
// the baseline.
func (s *Session) Snapshot(ctx context.Context, stage evidence.Stage) error {
	if stage == evidence.Before {
		if err := s.watchForeign(); err != nil {
			return err
		}
		if _, readable := s.Cluster.(cluster.KubeletLogs); readable {
			s.logged = map[string]map[string]bool{}
			for _, node := range s.Info.Nodes {
				s.logged[node] = map[string]bool{}
			}
		}
	}
	return s.eachNode(ctx, func(ctx context.Context, node string) error { return s.snapshotNode(ctx, node, stage) })
}

// owed is what a node's next snapshot should hold.
type owed struct {
	since    time.Time
	baseline *evidence.Scrape
	// samples counts the pods that started since the baseline, and touch is one of the node's pods.
	samples int64
	touch   string
	// crowded says that other people's samples may stand in the count for one of ours.
	crowded bool
}

func (s *Session) owedBy(node string) (o owed) {
	s.View(func(suite *evidence.Suite) {
		batch := suite.Batches[len(suite.Batches)-1]
		o.since = batch.Opened.Add(suite.Run.Clocks[node].Offset - 1).Time()
		o.crowded = batch.Foreign[node] > 0
		for _, scrape := range batch.Scrapes {
			if scrape.Target == evidence.KubeletMetrics && scrape.Node == node && scrape.Error == "" {
				o.baseline = scrape
			}
		}
		for _, pod := range batch.Pods {
			if pod.Node != node || pod.State.Deleted {
				continue
			}
			o.touch = pod.Name
			if o.baseline != nil && pod.Started.At > o.baseline.At && (len(batch.Faults) == 0 || pod.Role == evidence.RestartControl) {
				o.samples++
			}
		}
	})
	return o
}

// snapshotNode waits for a moment at which the scrape and the log agree on how
// many samples there are, and records that moment alone. If none comes, it
// records the last, for the checks to judge.
func (s *Session) snapshotNode(ctx context.Context, node string, stage evidence.Stage) error {
	o := s.owedBy(node)
	var scrape *evidence.Scrape
	var lines []string
	for giveUp, touches := time.Now().Add(settleTimeout), 0; time.Now().Before(giveUp); touches++ {
		if touches > 0 {
			if err := observe.Sleep(ctx, pollPause); err != nil {
				return err
			}
		}
		if o.touch != "" && (touches > 0 || stage == evidence.Recovered || o.crowded) {
			// A sample may be waiting for the node's next pod event.
			patch := fmt.Sprintf(`{"metadata":{"annotations":{"startline.dev/touched":"%d"}}}`, evidence.Now())
			if err := s.PatchPod(ctx, o.touch, patch); err != nil {
				return err
			}
			if err := observe.Sleep(ctx, pollPause); err != nil {
				return err
			}
		}
		before := s.newLines(ctx, node, o.since)
		scrape = s.kubeletEndpoint(node).Scrape(ctx, stage)
		lines = s.newLines(ctx, node, o.since)
		if scrape.Error != "" || len(lines) != len(before) {
			continue
		}
		if o.baseline == nil {
			break
		}
		gained := scrape.Gained(o.baseline, evidence.PodStartTotal, nil).Count
		if gained >= o.samples && (s.logged == nil || int64(len(lines)) >= gained && s.ownSamples(lines) >= o.samples) {
			break
		}
	}
	for _, line := range lines {
		s.logged[node][line] = true
		if sample, ok := observe.KubeletSample(line, s.Namespace); ok && stage != evidence.Before {
			sample.Node, sample.Stage = node, stage
			s.Record(evidence.Record{Sample: &sample})
		}
	}
	s.Record(evidence.Record{At: scrape.At, Scrape: scrape})
	return context.Cause(ctx)
}

func (s *Session) ownSamples(lines []string) (count int64) {
	for _, line := range lines {
		if sample, _ := observe.KubeletSample(line, s.Namespace); sample.Pod != "" {
			count++
		}
	}
	return count
}

// newLines returns nothing if the log cannot be read: the histograms are then
// judged without it.
func (s *Session) newLines(ctx context.Context, node string, since time.Time) []string {
	if s.logged == nil {
		return nil
	}
	log, err := s.Cluster.(cluster.KubeletLogs).KubeletLog(ctx, node, since)
	if err != nil {
		return nil
	}
	defer log.Close()
	lines, _ := observe.StartupLines(log)
	return slices.DeleteFunc(lines, func(line string) bool { return s.logged[node][line] })
}

// watchForeign records when other people's pods change on the nodes: they enter
// the same histograms, and release a late sample as our own pods do.
func (s *Session) watchForeign() error {
	if s.watchesForeign {
		return nil
	}
	s.watchesForeign = true
	return Follow(s, s.Client.CoreV1().Pods(metav1.NamespaceAll), observe.Watch{
		Selectors:   metav1.ListOptions{FieldSelector: "spec.nodeName!=,metadata.namespace!=" + s.Namespace},
		OnlyChanges: true,
		Changed: func(change observe.Change) {
			if pod, ok := change.Object.(*corev1.Pod); ok && slices.Contains(s.Info.Nodes, pod.Spec.NodeName) {
				s.Record(evidence.Record{At: change.At, Foreign: &evidence.Foreign{Node: pod.Spec.NodeName}})
			}
		},
	})
}
