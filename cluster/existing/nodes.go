package existing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/images"
)

// imageListLag is how long a new node's status can be without an image that it
// has: the kubelet lists images every 30 s, and reports every 10 s.
const imageListLag = time.Minute

func describe(ctx context.Context, client kubernetes.Interface, options cluster.Options) (cluster.Info, error) {
	selector, err := labels.ConvertSelectorToLabelsMap(options.NodeSelector)
	if err != nil {
		return cluster.Info{}, fmt.Errorf("--node-selector: want KEY=VALUE,... as in a pod's nodeSelector: %w", err)
	}
	list := func(ctx context.Context) ([]corev1.Node, error) {
		nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
		if err != nil {
			return nil, fmt.Errorf("listing nodes: %w", err)
		}
		return nodes.Items, nil
	}
	nodes, err := list(ctx)
	if err != nil {
		return cluster.Info{}, err
	}
	info, err := describeNodes(nodes, selector)
	if err != nil {
		return info, err
	}
	server, err := client.Discovery().ServerVersion()
	if err != nil {
		return info, fmt.Errorf("asking for the API server's version: %w", err)
	}
	info.Components["kube-apiserver"] = cluster.Component{Version: server.GitVersion}

	switch repository := options.ImageRepository; {
	case repository != "":
		if _, err := name.NewRepository(strings.TrimSuffix(repository, "/"), name.StrictValidation); err != nil {
			return info, errors.New("--image-repository: want REGISTRY/PATH, with no scheme and no tag")
		}
		info.ImageRepository, info.WitnessImage = repository, images.PushedWitness(repository)
	case info.Simulated:
		info.WitnessImage = "startline.local/witness:simulated" // nothing pulls it
	default:
		info.WitnessImage, err = loadedWitness(ctx, slices.DeleteFunc(nodes, unusable), list)
	}
	return info, err
}

// describeNodes takes the nodes that match the selector, usable or not.
func describeNodes(nodes []corev1.Node, selector map[string]string) (cluster.Info, error) {
	info := cluster.Info{Provider: "existing", Shared: true, NodeSelector: selector, Components: map[string]cluster.Component{}}
	kubelets, runtimes, simulated, passedOver := sets.New[string](), sets.New[string](), sets.New[bool](), sets.New[string]()
	for _, node := range nodes {
		if why := whyUnusable(node); why != "" {
			passedOver.Insert(why)
			continue
		}
		info.Nodes = append(info.Nodes, node.Name)
		kubelets.Insert(node.Status.NodeInfo.KubeletVersion)
		runtimes.Insert(node.Status.NodeInfo.ContainerRuntimeVersion)
		simulated.Insert(playedByKWOK(node))
	}
	switch {
	case len(nodes) == 0:
		return info, fmt.Errorf("the cluster has no node that matches --node-selector %q", labels.Set(selector))
	case len(info.Nodes) == 0:
		return info, fmt.Errorf("no node can run our pods: each is %s", strings.Join(sets.List(passedOver), " or "))
	case len(simulated) > 1:
		return info, errors.New("some nodes are simulated and some are real: choose one kind with --node-selector")
	case len(kubelets) > 1:
		// Which defects are known depends on the version.
		return info, fmt.Errorf("the nodes run different kubelets (%s): choose one version's nodes with --node-selector", strings.Join(sets.List(kubelets), ", "))
	}
	if passedOver.Has(notLinux) {
		info.NodeSelector = labels.Merge(selector, labels.Set{corev1.LabelOSStable: "linux"})
	}
	info.Simulated = simulated.Has(true)
	info.Components["kubelet"] = cluster.Component{Version: sets.List(kubelets)[0]}
	if runtime, version, ok := strings.Cut(sets.List(runtimes)[0], "://"); ok && len(runtimes) == 1 {
		info.Components[runtime] = cluster.Component{Version: version}
	}
	return info, nil
}

const notLinux = "not Linux"

func whyUnusable(node corev1.Node) string {
	switch {
	case node.Labels[corev1.LabelOSStable] == "windows":
		return notLinux
	case !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}):
		return "not Ready"
	case node.Spec.Unschedulable:
		return "cordoned"
	case slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }):
		return "tainted"
	default:
		return ""
	}
}

func unusable(node corev1.Node) bool { return whyUnusable(node) != "" }

func playedByKWOK(node corev1.Node) bool {
	return node.Annotations["kwok.x-k8s.io/node"] != "" || strings.HasPrefix(node.Status.NodeInfo.KubeletVersion, "kwok")
}

// loadedWitness returns the witness's image if each usable node has it already.
func loadedWitness(ctx context.Context, nodes []corev1.Node, list func(context.Context) ([]corev1.Node, error)) (string, error) {
	const advice = "run `startline push --image-repository R` with a repository R that the nodes can pull from, and pass the same flag here"
	image, err := images.Witness(ctx, nodes[0].Status.NodeInfo.Architecture)
	if err != nil {
		return "", fmt.Errorf("%w; or, from another machine, %s", err, advice)
	}
	lacksIt := func(node corev1.Node) bool {
		return !unusable(node) && !slices.ContainsFunc(node.Status.Images, func(i corev1.ContainerImage) bool { return slices.Contains(i.Names, image.Ref) })
	}
	return image.Ref, wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		i := slices.IndexFunc(nodes, lacksIt)
		if i < 0 {
			return true, nil
		}
		if time.Since(nodes[i].CreationTimestamp.Time).Abs() > imageListLag {
			return false, fmt.Errorf("node %s does not have the witness image: %s", nodes[i].Name, advice)
		}
		nodes, err = list(ctx)
		return false, err
	})
}
