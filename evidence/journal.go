package evidence

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/goccy/go-json"
)

// Journal writes evidence as it happens, and keeps the [Run] that it makes up.
// It is safe for concurrent use.
type Journal struct {
	mu      sync.Mutex
	encoder *json.Encoder
	run     Run
	// changed is closed at the next record; it is nil while nobody waits.
	changed chan struct{}
	failed  func(error)
}

// NewJournal writes to w, unbuffered, so that a kill loses nothing. After the
// first record that cannot be written it calls failed and writes no more, but
// the run in memory stays whole.
func NewJournal(w io.Writer, failed func(error)) *Journal {
	return &Journal{encoder: json.NewEncoder(w), failed: failed}
}

// Append adds a record, at the present time unless it has one.
func (j *Journal) Append(record Record) {
	if record.At == 0 {
		record.At = Now()
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.run.Apply(&record); err != nil {
		j.failed(fmt.Errorf("recording evidence: %w", err))
		return
	}
	if j.encoder != nil {
		if err := j.encoder.Encode(&record); err != nil {
			j.encoder = nil
			j.failed(fmt.Errorf("writing evidence: %w", err))
		}
	}
	// Stalls are most of the records, and nothing waits for one.
	if j.changed != nil && record.Stall == nil {
		close(j.changed)
		j.changed = nil
	}
}

// View calls read while no record is being added.
func (j *Journal) View(read func(*Run)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	read(&j.run)
}

// Wait returns once done, which it calls as View does, reports true.
func (j *Journal) Wait(ctx context.Context, done func(*Run) bool) error {
	for {
		var changed <-chan struct{}
		j.View(func(run *Run) {
			if done(run) {
				return
			}
			if j.changed == nil {
				j.changed = make(chan struct{})
			}
			changed = j.changed
		})
		if changed == nil {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
