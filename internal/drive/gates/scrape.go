package gates

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/observe"
)

// scrapePatches reads the API server's count of the patches of pods.
func (d *driver) scrapePatches(ctx context.Context, stage evidence.Stage) *evidence.Scrape {
	return observe.Endpoint{
		Target: evidence.APIServerMetrics, Metrics: []string{evidence.APIRequests},
		Fetch: func(ctx context.Context) ([]byte, error) {
			return d.Client.CoreV1().RESTClient().Get().AbsPath("/metrics").
				SetHeader("Accept", "text/plain").SetHeader("Accept-Encoding", "identity").DoRaw(ctx)
		},
		Keep: func(labels map[string]string) bool {
			return labels["verb"] == "PATCH" && labels["resource"] == "pods" && labels["subresource"] == ""
		},
	}.Scrape(ctx, stage)
}

func (b *batch) record(scrape *evidence.Scrape) {
	b.Record(evidence.Record{At: scrape.At, Scrape: scrape})
}

func (b *batch) scrapeBefore(ctx context.Context) error {
	if b.metrics == nil {
		return nil
	}
	if slices.ContainsFunc(b.loads, func(load *queuedLoad) bool { return load.Patch != "" }) {
		if err := b.awaitRefusal(ctx); err != nil {
			return err
		}
	}
	// Any failed patch of the topology gate may show in Kueue's histogram.
	if slices.ContainsFunc(b.loads, func(load *queuedLoad) bool { return load.Patch != "" || load.Gate == evidence.TopologyGate }) {
		b.countsPatches = true
		b.record(b.scrapePatches(ctx, evidence.Before))
	}
	b.record(b.metrics.Scrape(ctx, evidence.Before))
	return nil
}

// sampleTimeout is how long Kueue has to count the removals that our watch has shown.
const sampleTimeout = time.Second

// scrapeAfter waits for the histogram to settle. Kueue takes a sample when its
// patch is answered, which may be after our watch has shown the result.
func (b *batch) scrapeAfter(ctx context.Context) error {
	if b.metrics == nil {
		return nil
	}
	var before, after *evidence.Scrape
	b.viewBatch(func(batch *evidence.Batch) { before = batch.Scrape(evidence.KueueMetrics, "", evidence.Before) })
	var expected, last int64
	for _, load := range b.loads {
		expected += int64(load.Pods * len(load.gates()))
	}
	// A count that stays short is for the checks to judge.
	_ = observe.Await(ctx, sampleTimeout, "the samples", func(ctx context.Context) error {
		after = b.metrics.Scrape(ctx, evidence.Ungated)
		previous := last
		if last = after.Gained(before, evidence.GateRemovalSeconds, nil).Count; last < expected || last != previous {
			return errors.New("the count has not settled")
		}
		return nil
	})
	if err := context.Cause(ctx); err != nil {
		return err
	}
	b.record(after)
	if b.countsPatches {
		b.record(b.scrapePatches(ctx, evidence.Ungated))
	}
	return nil
}
