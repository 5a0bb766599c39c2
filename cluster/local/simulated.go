//go:build linux

package local

import (
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"runtime"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

//go:embed stages.yaml
var kwokStages []byte

// simulateNodes creates Ready nodes, and has KWOK run their pods.
func (p *ControlPlane) simulateNodes(ctx context.Context) error {
	if err := p.awaitServing(ctx); err != nil {
		return err
	}
	if err := p.supervisor.await(ctx, "the API server", p.get("/readyz")); err != nil {
		return err
	}
	const stagesFile = configDir + "stages.yaml"
	if err := p.sandbox.WriteFiles(map[string][]byte{stagesFile: kwokStages}); err != nil {
		return err
	}
	if _, err := p.supervisor.start(p.sandbox, "kwok", exec.Command(p.plan.programs["kwok"], "--kubeconfig="+kubeconfigFile,
		"--config="+stagesFile, "--manage-all-nodes", "--cidr=10.128.0.0/9", "--node-lease-duration-seconds=0", "--v=WARN")); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, name := range p.plan.info.Nodes {
		group.Go(func() error {
			_, err := p.client.Nodes().Create(groupCtx, p.simulatedNode(name), metav1.CreateOptions{})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// Only KWOK moves a node to this phase, so it shows that KWOK has caught up.
	for _, name := range p.plan.info.Nodes {
		if err := p.supervisor.await(ctx, "KWOK", func(ctx context.Context) error {
			node, err := p.client.Nodes().Get(ctx, name, metav1.GetOptions{})
			if err == nil && node.Status.Phase != corev1.NodeRunning {
				return fmt.Errorf("it has not taken over %s", name)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (p *ControlPlane) simulatedNode(name string) *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("32"),
		corev1.ResourceMemory: resource.MustParse("256Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "Simulated"}},
			NodeInfo:    corev1.NodeSystemInfo{KubeletVersion: "kwok-" + p.plan.info.Components["kwok"].Version},
		},
	}
}
