package drive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/observe"
)

// Session is one suite's use of the rig, in a namespace of its own.
type Session struct {
	*Rig
	Name, Namespace string
	// Adopt, if set before Open, sees each change of a pod before it is recorded,
	// and so can enter in the evidence a pod that a controller created.
	Adopt func(observe.Change)

	// Watching ends when the suite's pods are gone. Watches run under it.
	Watching     context.Context
	stopWatching context.CancelFunc
	stopLooking  context.CancelFunc
	// cleaning is set between batches, when only a pod's disappearance is of interest.
	cleaning atomic.Bool
	suite    int
	// opened says that the namespace exists and its pods are watched.
	opened, watchesPulls, watchesForeign bool
	cases, pods                          int
	// resident are the pods, and images the images, to remove before the next batch.
	resident, images []string
	// logged are, by node, the kubelet's lines that are already accounted for.
	logged   map[string]map[string]bool
	deferred []func(context.Context) error
}

// Skip is the error of a suite that this cluster cannot run. It says what is missing.
type Skip string

func (s Skip) Error() string { return string(s) }

// How often a suite looks for waits for the CPU. Each look costs a wake-up, which is
// most of what a quiet suite costs, so only those that derive tolerances look closely.
const (
	Closely = 25 * time.Millisecond
	Loosely = 250 * time.Millisecond
)

// Begin opens a suite, once the pods of the one before it are gone.
func (r *Rig) Begin(ctx context.Context, start evidence.SuiteStart, looks time.Duration) (*Session, error) {
	if r.session != nil {
		if err := r.session.close(ctx); err != nil {
			return nil, err
		}
	}
	r.suites++
	start.Namespace = fmt.Sprintf("startline-%s-%d", r.RunID, r.suites)
	s := &Session{Rig: r, Name: start.Name, Namespace: start.Namespace, suite: r.suites}
	s.Watching, s.stopWatching = context.WithCancel(r.background)
	s.Record(evidence.Record{SuiteStart: &start})
	var looking context.Context
	looking, s.stopLooking = context.WithCancel(r.background)
	go observe.Stalls(looking, looks, func(stall evidence.Stall) { r.journal.Append(evidence.Record{Stall: &stall}) })
	r.session = s
	return s, nil
}

// End closes the suite's evidence with the error, if any, that ended it. Its
// pods stay until the next suite needs the room: the last suite's go with the cluster.
func (s *Session) End(err error) {
	s.stopLooking()
	var end evidence.SuiteEnd
	if skip, skipped := errors.AsType[Skip](err); skipped {
		end.Skipped = string(skip)
	} else if err != nil {
		end.Error = err.Error()
	}
	s.Record(evidence.Record{SuiteEnd: &end})
}

func (s *Session) close(ctx context.Context) error {
	err := s.dismiss(ctx)
	if s.opened && s.Info.Shared {
		// Its controller removes the pods too, should we have failed to.
		err = s.deleteNamespace(ctx)
	}
	if err == nil {
		err = s.awaitGone(ctx)
	}
	problems := []error{err}
	for _, undo := range slices.Backward(s.deferred) {
		problems = append(problems, undo(ctx))
	}
	if ctx.Err() == nil {
		// Otherwise the run's own clean-up will try again.
		s.deferred = nil
		s.stopWatching()
	}
	return errors.Join(problems...)
}

// Defer registers something to undo, last first, once the suite's pods are gone:
// before the next suite, and at the end of a run on a shared cluster. It must be
// safe to repeat.
func (s *Session) Defer(undo func(context.Context) error) { s.deferred = append(s.deferred, undo) }

// Record appends to the suite's evidence.
func (s *Session) Record(record evidence.Record) {
	record.Suite = s.suite
	s.journal.Append(record)
}

// Logf reports progress.
func (s *Session) Logf(format string, args ...any) {
	fmt.Fprintf(s.Progress, "%s: %s\n", s.Name, fmt.Sprintf(format, args...))
}

// AddCase declares a case and returns its ID.
func (s *Session) AddCase(plan evidence.CasePlan) int {
	s.Record(evidence.Record{Case: &plan})
	s.cases++
	return s.cases
}

// BeginBatch removes the last batch's pods and opens a batch. The first one
// creates the namespace and the watch on its pods.
func (s *Session) BeginBatch(ctx context.Context, rate float64) error {
	if err := s.Drain(ctx); err != nil {
		return err
	}
	return s.beginBeside(ctx, rate)
}

// beginBeside opens a batch that the pods of earlier ones do not disturb. Removing
// even one takes a kubelet two relists.
func (s *Session) beginBeside(ctx context.Context, rate float64) error {
	if err := s.Open(ctx); err != nil {
		return err
	}
	s.cleaning.Store(false)
	s.Record(evidence.Record{Batch: &evidence.BatchPlan{Rate: rate}})
	return nil
}

// EndBatch says that the batch has been watched for as long as planned.
func (s *Session) EndBatch() {
	s.Record(evidence.Record{BatchEnd: &evidence.BatchEnd{Logs: s.logged != nil}})
	s.logged = nil
	s.cleaning.Store(true)
}

// View calls read with the suite's evidence so far. It must not keep or change it.
func (s *Session) View(read func(*evidence.Suite)) {
	s.journal.View(func(run *evidence.Run) { read(run.Suites[s.suite-1]) })
}

// Wait waits until the evidence satisfies done, which is asked at each record,
// and reports whether it did in time. Running out of time is no error: what
// did not happen is for the checks to judge.
func (s *Session) Wait(ctx context.Context, timeout time.Duration, done func(*evidence.Suite) bool) (bool, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := s.journal.Wait(limited, func(run *evidence.Run) bool { return done(run.Suites[s.suite-1]) })
	return err == nil, context.Cause(ctx)
}

// WaitPods waits as Wait does until each pod, in turn, has satisfied done or
// was refused by the API server.
func (s *Session) WaitPods(ctx context.Context, names []string, timeout time.Duration, done func(*evidence.Pod) bool) (bool, error) {
	return s.Wait(ctx, timeout, func(suite *evidence.Suite) bool {
		for ; len(names) > 0; names = names[1:] {
			pod := suite.Pod(names[0])
			if pod == nil || !done(pod) && (pod.CreateError == "" || pod.Seen.Reached()) {
				return false
			}
		}
		return true
	})
}

// Follow watches a resource for as long as the session lasts, and records the
// watch's gaps.
func Follow[L runtime.Object](s *Session, resource observe.Resource[L], w observe.Watch) error {
	w.Gap = func(gap evidence.Gap) { s.Record(evidence.Record{Gap: &gap}) }
	return observe.Follow(s.Watching, resource, w)
}

// Round runs one round of a comparison as a batch of its own. The pods of the
// warm-up round belong to no case.
type Round func(ctx context.Context, warmUp bool) error
