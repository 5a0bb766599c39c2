package drive

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/workloads"
)

// prepare makes all that the pods need, so that none of it is done under load.
func (b *batch) prepare(ctx context.Context) error {
	if err := b.CreateObjects(ctx, b.spec.Objects...); err != nil {
		return err
	}
	b.serial, b.anchors = b.pods, map[string]workloads.PodOptions{}
	prepared := map[int]bool{}
	for _, slot := range b.Pods {
		c, options := b.cases[slot.Case], b.PodOptions()
		if !prepared[slot.Case] {
			prepared[slot.Case] = true
			if err := b.prepareCase(ctx, c); err != nil {
				return err
			}
		}
		if err := b.addImages(ctx, slot.Case, &options); err != nil {
			return err
		}
		if c.Unschedulable > 0 {
			anchor := b.PodOptions()
			anchor.Labels[workloads.AnchorLabel] = options.Name
			b.anchors[options.Name] = anchor
		}
		options.PriorityClass = b.classes[c.Priority]
		b.options, b.names = append(b.options, options), append(b.names, options.Name)
	}
	return nil
}

func (b *batch) prepareCase(ctx context.Context, c workloads.Case) (err error) {
	if c.Priority != 0 && b.classes[c.Priority] == "" {
		if b.classes[c.Priority], err = b.PriorityClass(ctx, c.Priority); err != nil {
			return fmt.Errorf("creating a priority class: %w", err)
		}
	}
	if c.Pulls() || b.spec.Template != nil || b.spec.Customize != nil {
		if err := b.watchPulls(); err != nil {
			return fmt.Errorf("watching events: %w", err)
		}
	}
	return b.CreateObjects(ctx, c.Objects(b.Namespace)...)
}

func (b *batch) addImages(ctx context.Context, index int, options *workloads.PodOptions) (err error) {
	c := b.cases[index]
	if !c.Pulls() {
		return nil
	}
	name := fmt.Sprintf("s%d-pod%d", b.suite, b.pods)
	if c.ImageCache != workloads.Cold {
		name = fmt.Sprintf("s%d-case%d-%d", b.suite, b.ids[index], b.serial)
	}
	if options.Image, err = b.image(ctx, c, name, c.ImageSize); err == nil && c.InitContainers > 0 {
		options.InitImage, err = b.image(ctx, c, name+"-init", c.InitImageSize)
	}
	return err
}

func imagesOf(options workloads.PodOptions) []string {
	return slices.DeleteFunc([]string{options.Image, options.InitImage}, func(ref string) bool { return ref == "" })
}

// warmCache has every node pull the images of the cached cases, in a batch of its own.
func (b *batch) warmCache(ctx context.Context) error {
	var launches []Launch
	warmed := map[string]bool{}
	for i, slot := range b.Pods {
		for _, ref := range imagesOf(b.options[i]) {
			if b.cases[slot.Case].ImageCache != workloads.Cached || warmed[ref] {
				continue
			}
			warmed[ref] = true
			for _, node := range b.Info.Nodes {
				pod := b.PlainPod()
				pod.Spec.NodeName, pod.Spec.Containers[0].Image = node, ref
				launches = append(launches, Launch{Pod: pod})
			}
		}
	}
	if len(launches) == 0 {
		return nil
	}
	if err := b.BeginBatch(ctx, 0); err != nil {
		return err
	}
	names, err := b.Launch(ctx, slices.Values(launches))
	if err != nil {
		return err
	}
	_, err = b.WaitPods(ctx, names, b.patience(), func(pod *evidence.Pod) bool { return pod.Started.Reached() })
	b.EndBatch()
	return cmp.Or(err, b.Drain(ctx))
}
