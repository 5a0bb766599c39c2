package readiness

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/existing"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/observe"
)

const (
	// installedPods has the labels of the project's manifests and of its Helm chart.
	installedPods = "app.kubernetes.io/name in (nrrcontroller, node-readiness-controller)"
	// onlyReads is why a shared cluster gets no case that writes. Even a bare Node
	// is seen there by autoscalers, cloud controllers and DaemonSets that tolerate everything.
	onlyReads = "in a shared cluster startline creates no node and no rule, and taints nothing"

	installedScrapes = 5
	scrapePause      = 600 * time.Millisecond
)

// findInstalled points the driver at the metrics of a controller that already
// runs in the cluster, or returns a [drive.Skip].
func (d *driver) findInstalled(ctx context.Context) error {
	_, err := d.Client.Discovery().ServerResourcesForGroupVersion(ruleResource.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return drive.Skip(evidence.ReadinessController + " is not installed in this cluster")
	} else if err != nil {
		return err
	}
	if err := existing.CheckRole(ctx, d.Config, existing.ReadinessRole); err != nil {
		return drive.Skip(err.Error())
	}
	pods, err := d.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: installedPods, FieldSelector: "status.phase=Running"})
	if err != nil {
		return fmt.Errorf("looking for %s: %w", evidence.ReadinessController, err)
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Spec.Containers {
			port, ok := plainMetricsPort(container)
			if !ok {
				continue
			}
			d.Record(evidence.Record{Component: &evidence.Component{Name: evidence.ReadinessController, Component: buildOf(container)}})
			d.metrics.Fetch = func(ctx context.Context) ([]byte, error) {
				return d.Client.CoreV1().Pods(pod.Namespace).ProxyGet("http", pod.Name, port, "metrics", nil).DoRaw(ctx)
			}
			return nil
		}
	}
	return drive.Skip("no running pod labelled `" + installedPods + "` serves metrics over plain HTTP (--metrics-bind-address, " +
		"without --metrics-secure), and the API server's proxy passes on no token")
}

// plainMetricsPort reads the controller's own flags.
func plainMetricsPort(container corev1.Container) (string, bool) {
	flags := pflag.NewFlagSet(container.Name, pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	address, secure := flags.String("metrics-bind-address", "", ""), flags.Bool("metrics-secure", false, "")
	if flags.Parse(slices.Concat(container.Command, container.Args)) != nil || *secure {
		return "", false
	}
	_, port, err := net.SplitHostPort(*address)
	return port, err == nil
}

// buildOf takes the image's tag for the version.
func buildOf(container corev1.Container) cluster.Component {
	tagged, _, _ := strings.Cut(container.Image, "@")
	tag, _ := name.NewTag(tagged)
	return cluster.Component{Version: tag.TagStr()}
}

// runInstalled scrapes the controller while it watches the cluster's own nodes and rules.
func (f *fleet) runInstalled(ctx context.Context) error {
	if err := f.BeginBatch(ctx, 0); err != nil {
		return err
	}
	if err := f.watch(metav1.ListOptions{}, metav1.ListOptions{}); err != nil {
		return err
	}
	defer f.closed.Store(true)
	var enforced bool
	f.view(func(seen *evidence.Fleet) {
		enforced = slices.ContainsFunc(seen.LastRules(), func(rule *evidence.Rule) bool { return !rule.Spec.DryRun && !rule.Terminating })
	})
	if !enforced {
		return drive.Skip("this cluster enforces no NodeReadinessRule, and " + onlyReads)
	}
	for range installedScrapes {
		if err := observe.Sleep(ctx, scrapePause); err != nil {
			return err
		}
		f.scrape(ctx, evidence.Changing)
	}
	// The watch may yet show a change that the last scrape saw.
	if err := observe.Sleep(ctx, scrapePause); err != nil {
		return err
	}
	f.EndBatch()
	return nil
}
