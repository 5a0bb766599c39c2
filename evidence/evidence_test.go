package evidence_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
)

func recorded(t *testing.T) string {
	text, err := io.ReadAll(fixture.Open(t, "sli-v1.37.2"))
	require.NoError(t, err)
	return string(text)
}

func read(t *testing.T, text string) *evidence.Run {
	t.Helper()
	run, err := evidence.Read(strings.NewReader(text))
	require.NoError(t, err)
	return run
}

func TestWhatIsWrittenReadsBackAsTheLiveRun(t *testing.T) {
	var file bytes.Buffer
	journal := evidence.NewJournal(&file, func(err error) { t.Error(err) })
	require.NoError(t, evidence.Scan(strings.NewReader(recorded(t)), func(record *evidence.Record) error {
		journal.Append(*record)
		return nil
	}))
	assert.Equal(t, recorded(t), file.String())
}

func TestEvidenceOpensUpToAnyCut(t *testing.T) {
	text := recorded(t)
	for cut := strings.Index(text, "\n"); cut < len(text)-2; cut += 20_011 {
		assert.Nil(t, read(t, text[:cut]).End)
	}
	assert.NotNil(t, read(t, text).End)
}

func TestLineEndingsAndBlankLinesChangeNothing(t *testing.T) {
	clean, saved := read(t, recorded(t)), read(t, "\ufeff"+strings.ReplaceAll(recorded(t), "\n", "\r\n\r\n"))
	assert.Equal(t, fixture.Judge(clean), fixture.Judge(saved))
}

func TestDamageIsNamed(t *testing.T) {
	const header = `{"t":1,"header":{"format":1}}` + "\n"
	for text, says := range map[string]string{
		"":                                     "empty",
		"{}\n":                                 "does not begin with a header",
		`{"header":{"format":2}}`:              "upgrade startline",
		header + "{\"t\":\n{\"end\":{}}\n":     "line 2",
		header + `{"s":3,"batch":{}}`:          "suite 3 has not started",
		header + `{"t":2,"unheard":{}}` + "\n": "no known kind",
		header + strings.Repeat("x", evidence.MaxRecordBytes+1): "limit of 16 MiB",
	} {
		_, err := evidence.Read(strings.NewReader(text))
		assert.ErrorContains(t, err, says)
	}
}

func TestWaitEndsAtARecordOrWithItsContext(t *testing.T) {
	journal := evidence.NewJournal(io.Discard, func(err error) { t.Error(err) })
	journal.Append(evidence.Record{Header: &evidence.Header{Format: evidence.FormatVersion}})
	ended := func(run *evidence.Run) bool { return run.End != nil }

	interrupted := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(interrupted)
	assert.ErrorIs(t, journal.Wait(ctx, ended), interrupted)

	go journal.Append(evidence.Record{End: &evidence.End{}})
	assert.NoError(t, journal.Wait(t.Context(), ended))
}

func TestGainedStartsAfreshAtACounterReset(t *testing.T) {
	scrape := func(start float64, count int64) *evidence.Scrape {
		histogram := evidence.Histogram{Count: count, Sum: float64(count), Bounds: []float64{1}, Buckets: []int64{count}}
		return &evidence.Scrape{ProcessStart: start, Series: []evidence.Series{{Name: "m", Histogram: histogram}}}
	}
	assert.Equal(t, scrape(0, 2).Series[0].Histogram, scrape(1, 5).Gained(scrape(1, 3), "m", nil))
	assert.Equal(t, scrape(0, 5).Series[0].Histogram, scrape(2, 5).Gained(scrape(1, 3), "m", nil))
}
