package observe

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/startline/startline/evidence"
)

const processStart = "process_start_time_seconds"

// Endpoint is a source of metrics in Prometheus's text format.
type Endpoint struct {
	Target evidence.Target
	Node   string
	Fetch  func(context.Context) ([]byte, error)
	// Metrics are the names of those to keep.
	Metrics []string
	// Keep, if set, picks series by their labels.
	Keep func(labels map[string]string) bool
}

// Get returns the Fetch of an endpoint at a URL.
func Get(client *http.Client, url string) func(context.Context) ([]byte, error) {
	return func(ctx context.Context) ([]byte, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return nil, err
		}
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("%s answered %s", request.URL.Path, response.Status)
		}
		return io.ReadAll(response.Body)
	}
}

// Scrape reads an endpoint once. A failure is evidence too.
func (e Endpoint) Scrape(ctx context.Context, stage evidence.Stage) *evidence.Scrape {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	scrape := &evidence.Scrape{Sent: evidence.Now(), Target: e.Target, Node: e.Node, Stage: stage}
	text, err := e.Fetch(ctx)
	scrape.At = evidence.Now()
	if err == nil {
		err = e.parse(text, scrape)
	}
	if err != nil {
		scrape.Error = err.Error()
	}
	return scrape
}

func (e Endpoint) parse(text []byte, scrape *evidence.Scrape) error {
	// Parsing all of a kubelet's metrics would cost more CPU than the rest of a run.
	names := append(slices.Clone(e.Metrics), processStart)
	var wanted bytes.Buffer
	for line := range bytes.Lines(text) {
		start := bytes.TrimPrefix(line, []byte("# TYPE "))
		if slices.ContainsFunc(names, func(name string) bool { return bytes.HasPrefix(start, []byte(name)) }) {
			wanted.Write(line)
		}
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&wanted)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		for _, metric := range families[name].GetMetric() {
			switch series := seriesOf(name, metric); {
			case name == processStart:
				scrape.ProcessStart = series.Value
			case slices.Contains(e.Metrics, name) && (e.Keep == nil || e.Keep(series.Labels)):
				scrape.Series = append(scrape.Series, series)
			}
		}
	}
	return nil
}

func seriesOf(name string, metric *dto.Metric) evidence.Series {
	series := evidence.Series{Name: name, Labels: map[string]string{}}
	for _, label := range metric.GetLabel() {
		series.Labels[label.GetName()] = label.GetValue()
	}
	series.Value = finite(metric.GetCounter().GetValue() + metric.GetGauge().GetValue() + metric.GetUntyped().GetValue())
	histogram := metric.GetHistogram()
	series.Count, series.Sum = int64(histogram.GetSampleCount()), finite(histogram.GetSampleSum())
	for _, bucket := range histogram.GetBucket() {
		if !math.IsInf(bucket.GetUpperBound(), 0) {
			series.Bounds = append(series.Bounds, bucket.GetUpperBound())
			series.Buckets = append(series.Buckets, int64(bucket.GetCumulativeCount()))
		}
	}
	return series
}

// finite stands an absurd value in for NaN and infinity, which JSON cannot
// hold, so that the check of such a metric still fails.
func finite(value float64) float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return -1e300
	}
	return value
}
