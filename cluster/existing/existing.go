// Package existing runs on a cluster that someone else has started, and that
// may be serving other people.
//
// Such a cluster has no ability of package cluster but [cluster.KubeletLogs],
// where its kubelets serve their logs. So no suite restarts a kubelet on it.
package existing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/startline/startline/cluster"
)

const requestTimeout = 30 * time.Second

// Start connects to the cluster of Options.Kubeconfig and Options.Context; see
// [FromConfig].
func Start(ctx context.Context, options cluster.Options) (cluster.Cluster, error) {
	config, err := loadConfig(options)
	if err != nil {
		return nil, errors.Join(err, checkOptions(options))
	}
	options.Kubeconfig, options.Context = "", ""
	return FromConfig(ctx, config, options)
}

// FromConfig checks that a run can work with these credentials, and finds the
// nodes for it. It changes nothing in the cluster.
func FromConfig(ctx context.Context, config *rest.Config, options cluster.Options) (cluster.Cluster, error) {
	if err := checkOptions(options); err != nil {
		return nil, err
	}
	if options.Kubeconfig != "" || options.Context != "" {
		return nil, errors.New("--kubeconfig and --context have no effect on a cluster that is given by its configuration")
	}
	if err := CheckRole(ctx, config, Role); err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(forSetUp(config))
	if err != nil {
		return nil, err
	}
	options.Progress = cmp.Or(options.Progress, io.Discard)
	info, err := describe(ctx, client, options)
	if err != nil {
		return nil, err
	}
	c := &shared{config: unthrottled(config), info: info}
	if info.Simulated {
		return c, nil
	}
	logs, err := findLogs(ctx, client.CoreV1().RESTClient().(*rest.RESTClient), info.Nodes)
	if err != nil {
		fmt.Fprintf(options.Progress, "going without kubelet logs: %v\n", err)
		return c, ctx.Err()
	}
	return &sharedWithLogs{c, logs}, nil
}

// loadConfig never falls back on kubectl's current context, which may be production.
func loadConfig(options cluster.Options) (*rest.Config, error) {
	if options.Kubeconfig == "" && options.Context == "" && os.Getenv(clientcmd.RecommendedConfigPathEnvVar) == "" {
		return nil, errors.New("name the existing cluster with --kubeconfig, --context or $KUBECONFIG")
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = options.Kubeconfig, nil
	file, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, options.Context, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig, with the contexts %q: %w", slices.Sorted(maps.Keys(file.Contexts)), err)
	}
	return config, nil
}

func checkOptions(options cluster.Options) error {
	var errs []error
	for _, option := range []struct {
		given         bool
		flag, instead string
	}{
		{options.Kubernetes != "", "--kubernetes", ""},
		{options.Kubelet != "", "--kubelet", ""},
		{options.KubeletConfig != "", "--kubelet-config", ""},
		{len(options.FeatureGates) > 0, "--feature-gates", ""},
		{options.Runc != "", "--runc", ""},
		{options.NodeImage != "", "--node-image", ""},
		{options.Simulated, "--simulated", ""},
		{options.Nodes != 0, "--nodes", "; choose nodes with --node-selector"},
		{len(options.LoadImages) > 0, "--load-image", "; push the image to a registry that it pulls from"},
	} {
		if option.given {
			errs = append(errs, fmt.Errorf("%s cannot change an existing cluster%s", option.flag, option.instead))
		}
	}
	return errors.Join(errs...)
}

// unthrottled leaves the rate of requests to the scenario.
func unthrottled(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	return config
}

// forSetUp suits requests that are not watches.
func forSetUp(config *rest.Config) *rest.Config {
	config = unthrottled(config)
	config.Timeout = requestTimeout
	return config
}

type shared struct {
	config *rest.Config
	info   cluster.Info
}

type sharedWithLogs struct {
	*shared
	kubeletLogs
}

func (c *shared) RESTConfig() *rest.Config { return rest.CopyConfig(c.config) }

func (c *shared) Info() cluster.Info {
	info := c.info
	info.Nodes, info.NodeSelector, info.Components = slices.Clone(info.Nodes), maps.Clone(info.NodeSelector), maps.Clone(info.Components)
	return info
}

// Crashed never delivers, and Close has nothing to do: the provider started nothing.
func (c *shared) Crashed() <-chan error { return nil }
func (c *shared) Close() error          { return nil }
