package evidence

import (
	"errors"
	"fmt"
	"slices"

	"github.com/startline/startline/cluster"
)

// Run is the evidence of one run.
type Run struct {
	Header Header
	// First and Last are the times of the earliest and the latest record.
	First, Last Time
	// Cluster's Components include the controllers that suites ran.
	Cluster cluster.Info
	Clocks  map[string]Clock
	// Stalls are the times at which the harness waited for the CPU, Queues those
	// at which others did, and Lags those at which its watch trailed the API
	// server's answer to a create.
	Stalls, Queues, Lags Delays
	Crashes              []Crash
	Suites               []*Suite
	// End is nil if the run was killed, or still goes on.
	End *End
}

// Delay is a time in which one of the harness's instruments was behind.
type Delay struct {
	End     Time
	Seconds float64
}

// Delays are in order of their ends.
type Delays []Delay

// Worst returns the longest delay that overlaps a span of time.
func (d Delays) Worst(from, to Time) float64 {
	first, _ := slices.BinarySearchFunc(d, from, func(delay Delay, t Time) int { return int(delay.End - t) })
	worst := 0.0
	for _, delay := range d[first:] {
		if delay.End.Add(-delay.Seconds) <= to {
			worst = max(worst, delay.Seconds)
		} else if delay.End.Since(to) > 1 {
			break
		}
	}
	return worst
}

// Apply folds one record into the run.
func (r *Run) Apply(record *Record) error {
	if r.Header.Format == 0 {
		return r.applyHeader(record)
	}
	r.Last = max(r.Last, record.At)
	switch {
	case record.SuiteStart != nil:
		r.Suites = append(r.Suites, newSuite(r, record))
	case record.Suite < 0 || record.Suite > len(r.Suites):
		return fmt.Errorf("suite %d has not started", record.Suite)
	case record.Cluster != nil:
		r.Cluster = *record.Cluster
	case record.Component != nil:
		if r.Cluster.Components == nil {
			r.Cluster.Components = map[string]cluster.Component{}
		}
		r.Cluster.Components[record.Component.Name] = record.Component.Component
	case record.Clock != nil:
		r.Clocks[record.Clock.Node] = *record.Clock
	case record.Stall != nil:
		r.Stalls = append(r.Stalls, Delay{record.At, record.Stall.Seconds})
		r.Queues = append(r.Queues, Delay{record.At, record.Stall.Queue})
	case record.Crash != nil:
		r.Crashes = append(r.Crashes, *record.Crash)
	case record.End != nil:
		r.End = record.End
	case record.Suite > 0:
		return r.Suites[record.Suite-1].apply(record)
	default:
		return errUnknownRecord
	}
	return nil
}

var errUnknownRecord = errors.New("the record is of no known kind")

func (r *Run) applyHeader(record *Record) error {
	switch {
	case record.Header == nil || record.Header.Format < 1:
		return errors.New("this is not startline evidence: it does not begin with a header")
	case record.Header.Format > FormatVersion:
		return fmt.Errorf("the evidence has format %d and this startline reads up to %d: upgrade startline",
			record.Header.Format, FormatVersion)
	}
	r.Header, r.First, r.Last, r.Clocks = *record.Header, record.At, record.At, map[string]Clock{}
	return nil
}

// Suite returns the suite of that name, or nil.
func (r *Run) Suite(name string) *Suite {
	for _, suite := range r.Suites {
		if suite.Name == name {
			return suite
		}
	}
	return nil
}
