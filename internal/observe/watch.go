// Package observe has the harness's instruments: watches, scrapes, logs and
// clocks. They turn what a cluster shows into evidence, and change nothing in it.
package observe

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/startline/startline/evidence"
)

// Resource is a typed or dynamic client of one kind of object, listed as L.
type Resource[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Change is one thing that a watch showed.
type Change struct {
	At   evidence.Time
	Name string
	// Object is nil for an object that was deleted while the watch was down.
	Object  runtime.Object
	Deleted bool
	// Late says that the change may have happened well before At.
	Late bool
}

// Watch says what to follow and where to report it.
type Watch struct {
	// Selectors holds the label and field selectors.
	Selectors metav1.ListOptions
	// OnlyChanges leaves out the objects as they stand, at the start and after a gap.
	OnlyChanges bool
	// Changed must be quick: the next change is timed when it has returned.
	Changed func(Change)
	// Gap is told when the watch breaks, with no end, and again when it is back.
	Gap func(evidence.Gap)
}

const (
	retryPause = 100 * time.Millisecond
	listPage   = 500
	// catchUp is how long a reopened watch may take to replay what it missed.
	catchUp = 0.05
	// watchSeconds keeps the API server from ending the watch during a run.
	watchSeconds = 7 * 24 * 3600
)

// Follow opens a watch, and then keeps it open in the background until ctx ends.
//
// A broken watch is not resumed where it stopped, since the events that it
// missed would come with false times. The objects are listed again, as Late.
func Follow[L runtime.Object](ctx context.Context, resource Resource[L], w Watch) error {
	f := &follower[L]{Watch: w, resource: resource, present: map[string]bool{}}
	stream, err := f.open(ctx)
	if err != nil {
		return err
	}
	go f.keepOpen(ctx, stream)
	return nil
}

type follower[L runtime.Object] struct {
	Watch
	resource  Resource[L]
	present   map[string]bool
	lateUntil evidence.Time
}

func (f *follower[L]) keepOpen(ctx context.Context, stream watch.Interface) {
	for {
		broke := f.drain(stream)
		if ctx.Err() != nil {
			return
		}
		gap := evidence.Gap{From: evidence.Now(), Reason: broke.Error()}
		f.Gap(gap)
		for err := broke; err != nil; {
			asked := evidence.Now()
			if stream, err = f.open(ctx); err == nil {
				f.lateUntil = evidence.Now().Add(catchUp + min(evidence.Now().Since(asked), 1))
			} else if Sleep(ctx, retryPause) != nil {
				return
			}
		}
		gap.To = f.lateUntil
		f.Gap(gap)
	}
}

func (f *follower[L]) drain(stream watch.Interface) error {
	defer stream.Stop()
	for event := range stream.ResultChan() {
		now := evidence.Now()
		if event.Type == watch.Error {
			return apierrors.FromObject(event.Object)
		}
		f.report(Change{At: now, Object: event.Object, Deleted: event.Type == watch.Deleted, Late: now < f.lateUntil})
	}
	return errors.New("the watch was closed")
}

func (f *follower[L]) report(change Change) {
	if object, ok := change.Object.(metav1.Object); ok {
		change.Name = object.GetName()
	}
	if change.Deleted {
		delete(f.present, change.Name)
	} else if !f.OnlyChanges {
		f.present[change.Name] = true
	}
	f.Changed(change)
}

func (f *follower[L]) open(ctx context.Context) (watch.Interface, error) {
	version, err := f.list(ctx)
	if err != nil {
		return nil, err
	}
	options := f.Selectors
	options.ResourceVersion, options.TimeoutSeconds = version, new(int64(watchSeconds))
	return f.resource.Watch(ctx, options)
}

// list reports the objects as they stand, and returns their resource version.
func (f *follower[L]) list(ctx context.Context) (string, error) {
	options := f.Selectors
	options.Limit = listPage
	if f.OnlyChanges {
		options.Limit = 1
	}
	listed := map[string]bool{}
	for {
		list, err := f.resource.List(ctx, options)
		if err != nil {
			return "", err
		}
		page, err := meta.ListAccessor(list)
		if err != nil {
			return "", err
		}
		if f.OnlyChanges {
			return page.GetResourceVersion(), nil
		}
		if err := meta.EachListItem(list, func(object runtime.Object) error {
			listed[object.(metav1.Object).GetName()] = true
			f.report(Change{At: evidence.Now(), Object: object, Late: true})
			return nil
		}); err != nil {
			return "", err
		}
		if options.Continue = page.GetContinue(); options.Continue != "" {
			continue
		}
		for name := range f.present {
			if !listed[name] {
				f.report(Change{At: evidence.Now(), Name: name, Deleted: true, Late: true})
			}
		}
		return page.GetResourceVersion(), nil
	}
}
