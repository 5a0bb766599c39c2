package evidence

import (
	"errors"
	"fmt"
	"slices"
)

// Suite is the evidence of one suite.
type Suite struct {
	Run *Run
	SuiteStart
	First, Last Time
	// End is nil if the suite was cut off.
	End     *SuiteEnd
	Cases   []*Case
	Batches []*Batch
	Gaps    []Gap
	// Transfers are by image.
	Transfers map[string][]Transfer
	Kueue     Kueue
	Readiness Readiness

	pods map[string]*Pod
}

// Case is one case and its pods, in order of creation.
type Case struct {
	CasePlan
	// ID counts from 1 within the suite.
	ID    int
	Suite *Suite
	Pods  []*Pod
}

// Batch is the pods that shared the nodes between two scrapes.
type Batch struct {
	BatchPlan
	Suite *Suite
	// Opened and Closed are the times of its BatchPlan and BatchEnd.
	Opened, Closed Time
	// End is nil if the batch was cut off.
	End *BatchEnd
	// Pods include those that only help.
	Pods    []*Pod
	Scrapes []*Scrape
	Samples []KubeletSample
	Faults  []Fault
	// PodEvents are, by node, the times at which any pod there changed, and
	// Foreign counts those of other people's pods.
	PodEvents map[string][]Time
	Foreign   map[string]int
}

func newSuite(run *Run, record *Record) *Suite {
	return &Suite{
		Run: run, SuiteStart: *record.SuiteStart, First: record.At, Last: record.At,
		Transfers: map[string][]Transfer{}, pods: map[string]*Pod{},
	}
}

// Pod returns the pod of that name, or nil.
func (s *Suite) Pod(name string) *Pod { return s.pods[name] }

// Blind reports whether a watch was down at any time in a span.
func (s *Suite) Blind(from, to Time) bool {
	return slices.ContainsFunc(s.Gaps, func(gap Gap) bool { return gap.From <= to && (gap.To == 0 || from <= gap.To) })
}

// Batches returns the batches that hold the case's pods.
func (c *Case) Batches() []*Batch {
	var batches []*Batch
	for _, pod := range c.Pods {
		if len(batches) == 0 || batches[len(batches)-1] != pod.Batch {
			batches = append(batches, pod.Batch)
		}
	}
	return batches
}

// Scrape returns the batch's last scrape of a target at a stage, or nil.
func (b *Batch) Scrape(target Target, node string, stage Stage) *Scrape {
	for _, scrape := range slices.Backward(b.Scrapes) {
		if scrape.Target == target && scrape.Node == node && scrape.Stage == stage {
			return scrape
		}
	}
	return nil
}

// Until returns the end of the time for which the batch was watched.
func (b *Batch) Until() Time {
	if b.End == nil {
		return b.Suite.Last
	}
	return b.Closed
}

func (s *Suite) apply(record *Record) error {
	if s.End == nil {
		s.Last = max(s.Last, record.At)
	}
	switch {
	case record.SuiteEnd != nil:
		s.End = record.SuiteEnd
	case record.Case != nil:
		s.Cases = append(s.Cases, &Case{CasePlan: *record.Case, ID: len(s.Cases) + 1, Suite: s})
	case record.Batch != nil:
		s.Batches = append(s.Batches, &Batch{
			BatchPlan: *record.Batch, Suite: s, Opened: record.At,
			PodEvents: map[string][]Time{}, Foreign: map[string]int{},
		})
	case record.Gap != nil:
		s.Gaps = slices.DeleteFunc(s.Gaps, func(begun Gap) bool { return begun.From == record.Gap.From })
		s.Gaps = append(s.Gaps, *record.Gap)
	case record.Transfer != nil:
		s.Transfers[record.Transfer.Image] = append(s.Transfers[record.Transfer.Image], *record.Transfer)
	case record.Kueue != nil:
		return s.applyKueue(record.At, record.Kueue)
	case record.Readiness != nil:
		return s.applyReadiness(record.At, record.Readiness)
	case len(s.Batches) > 0:
		return s.Batches[len(s.Batches)-1].apply(record)
	case record.Foreign == nil && record.Pod == nil && record.PullEvent == nil:
		// Watches open before the first batch does; nothing else may come that early.
		return errors.New("the record comes before any batch")
	}
	return nil
}

func (b *Batch) apply(record *Record) error {
	switch {
	case record.BatchEnd != nil:
		b.End, b.Closed = record.BatchEnd, record.At
	case record.Create != nil:
		return b.create(record.At, record.Create)
	case record.Scrape != nil:
		record.Scrape.At = record.At
		b.Scrapes = append(b.Scrapes, record.Scrape)
	case record.Sample != nil:
		b.Samples = append(b.Samples, *record.Sample)
	case record.Fault != nil:
		b.Faults = append(b.Faults, *record.Fault)
	case record.Foreign != nil:
		if b.End == nil {
			b.Foreign[record.Foreign.Node]++
			b.PodEvents[record.Foreign.Node] = append(b.PodEvents[record.Foreign.Node], record.At)
		}
	default:
		return b.Suite.applyToPod(record)
	}
	return nil
}

func (b *Batch) create(sent Time, create *Create) error {
	suite := b.Suite
	if create.Case < 0 || create.Case > len(suite.Cases) {
		return fmt.Errorf("pod %s is of case %d, which was not declared", create.Pod, create.Case)
	}
	if suite.pods[create.Pod] != nil {
		return fmt.Errorf("pod %s is created twice", create.Pod)
	}
	pod := &Pod{Name: create.Pod, Role: create.Role, Batch: b, Due: create.Due, Sent: sent, Containers: create.Containers}
	if pod.Containers == nil {
		pod.Containers = oneWitness
	}
	if create.Case > 0 {
		pod.Case = suite.Cases[create.Case-1]
		pod.Case.Pods = append(pod.Case.Pods, pod)
	}
	suite.pods[pod.Name] = pod
	b.Pods = append(b.Pods, pod)
	return nil
}

// applyToPod passes over records of pods that the harness did not create.
func (s *Suite) applyToPod(record *Record) error {
	switch {
	case record.Reply != nil:
		if pod := s.pods[record.Reply.Pod]; pod != nil {
			pod.Replied, pod.CreateError = record.At, record.Reply.Error
		}
	case record.Pod != nil:
		if pod := s.pods[record.Pod.Name]; pod != nil {
			record.Pod.At = record.At
			pod.observe(record.Pod)
		}
	case record.Witness != nil:
		if pod := s.pods[record.Witness.Pod]; pod != nil {
			pod.witnessed(*record.Witness)
		}
	case record.CrashOrder != nil:
		if pod := s.pods[record.CrashOrder.Pod]; pod != nil {
			pod.Crash = record.CrashOrder
		}
	case record.LogRead != nil:
		if pod := s.pods[record.LogRead.Pod]; pod != nil {
			pod.LostLogs = slices.DeleteFunc(pod.LostLogs, func(name string) bool { return name == record.LogRead.Container })
			if record.LogRead.Lost {
				pod.LostLogs = append(pod.LostLogs, record.LogRead.Container)
			}
		}
	case record.PullEvent != nil:
		if pod := s.pods[record.PullEvent.Pod]; pod != nil {
			record.PullEvent.At = record.At
			pod.PullEvents = append(pod.PullEvents, *record.PullEvent)
		}
	default:
		return errUnknownRecord
	}
	return nil
}
