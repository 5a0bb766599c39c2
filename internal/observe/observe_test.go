package observe

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/evidence"
)

func TestKubeletSample(t *testing.T) {
	log := `I0102 19:24:26.2 28 reconciler.go:1] "something else" pod="ns/a"
I0102 19:24:28.07 28 pod_startup_latency_tracker.go:144] "Observed pod startup duration" pod="ns/a" podStartSLOduration=1.5 podStartE2EDuration="1m2.5s" isStatefulPod=true
Jan 02 19:24:28 node kubelet[28]: I0102 "Observed pod startup duration" pod="theirs/secret-name" podStartSLOduration=-9.2e+09 podStartE2EDuration="750ms"
{"ts":1,"msg":"Observed pod startup duration","v":0,"pod":{"name":"b","namespace":"ns"},"podStartSLOduration":0.25,"podStartE2EDuration":"2s","isStatefulPod":false}
`
	lines, err := StartupLines(strings.NewReader(log))
	require.NoError(t, err)
	var samples []evidence.KubeletSample
	for _, line := range lines {
		sample, ok := KubeletSample(line, "ns")
		require.True(t, ok, line)
		samples = append(samples, sample)
	}
	assert.Equal(t, []evidence.KubeletSample{
		{Pod: "a", SLI: 1.5, Total: 62.5, Stateful: true}, {SLI: -9.2e9, Total: 0.75}, {Pod: "b", SLI: 0.25, Total: 2},
	}, samples)
}

func TestScrapeKeepsOnlyWhatIsAskedFor(t *testing.T) {
	text, failure := `# TYPE wanted histogram
wanted_bucket{a="1",le="0.5"} 1
wanted_bucket{a="1",le="+Inf"} 2
wanted_sum{a="1"} 3.5
wanted_count{a="1"} 2
# TYPE wanted_not gauge
wanted_not 1
other{unparsed
process_start_time_seconds 17.5
`, error(nil)
	endpoint := Endpoint{Metrics: []string{"wanted"}, Fetch: func(context.Context) ([]byte, error) { return []byte(text), failure }}
	scrape := endpoint.Scrape(t.Context(), evidence.Before)
	assert.Equal(t, 17.5, scrape.ProcessStart)
	assert.Equal(t, []evidence.Series{{
		Name: "wanted", Labels: map[string]string{"a": "1"},
		Histogram: evidence.Histogram{Count: 2, Sum: 3.5, Bounds: []float64{0.5}, Buckets: []int64{1}},
	}}, scrape.Series)

	failure = errors.New("refused")
	assert.Equal(t, "refused", endpoint.Scrape(t.Context(), evidence.Before).Error)
}

func TestAwaitGivesUpOnAServerThatNeverAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := Await(t.Context(), time.Second, "the server", func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		})
		assert.EqualError(t, err, "waiting for the server: context deadline exceeded")
	})
}

func TestClockOffsetIsFoundFromWholeSeconds(t *testing.T) {
	const ahead = -3*time.Second - 370*time.Millisecond
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
	}))
	defer server.Close()
	offset, err := ClockOffset(t.Context(), server.Client(), server.URL)
	require.NoError(t, err)
	assert.True(t, offset.Widen(0.001).Contains(ahead.Seconds()), "%v", offset)
	assert.Less(t, offset.Radius(), 0.25)
}
