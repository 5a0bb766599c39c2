package existing

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/images"
)

func node(name string, edits ...func(*corev1.Node)) corev1.Node {
	n := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		NodeInfo:   corev1.NodeSystemInfo{KubeletVersion: "v1.37.2", ContainerRuntimeVersion: "containerd://2.4.2", Architecture: runtime.GOARCH},
	}}
	for _, edit := range edits {
		edit(&n)
	}
	return n
}

func cordoned(n *corev1.Node) { n.Spec.Unschedulable = true }
func notReady(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionUnknown }
func windows(n *corev1.Node)  { n.Labels = map[string]string{corev1.LabelOSStable: "windows"} }
func older(n *corev1.Node)    { n.Status.NodeInfo.KubeletVersion = "v1.36.8" }
func kwok(n *corev1.Node)     { n.Annotations = map[string]string{"kwok.x-k8s.io/node": "fake"} }

func tainted(effect corev1.TaintEffect) func(*corev1.Node) {
	return func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "k", Effect: effect}} }
}

func TestOnlyUsableNodesAreDescribed(t *testing.T) {
	info, err := describeNodes([]corev1.Node{
		node("a"), node("b", tainted(corev1.TaintEffectPreferNoSchedule)),
		node("c", tainted(corev1.TaintEffectNoSchedule), older), node("d", cordoned), node("e", notReady), node("f", windows),
	}, map[string]string{"pool": "test"})
	require.NoError(t, err)
	assert.Equal(t, cluster.Info{
		Provider: "existing", Shared: true, Nodes: []string{"a", "b"},
		NodeSelector: map[string]string{"pool": "test", corev1.LabelOSStable: "linux"},
		Components:   map[string]cluster.Component{"kubelet": {Version: "v1.37.2"}, "containerd": {Version: "2.4.2"}},
	}, info)

	info, err = describeNodes([]corev1.Node{node("a", kwok)}, nil)
	require.NoError(t, err)
	assert.True(t, info.Simulated)
}

func TestNodesThatCannotBeJudged(t *testing.T) {
	for want, nodes := range map[string][]corev1.Node{
		`no node that matches --node-selector "pool=test"`: nil,
		"each is cordoned or not Ready":                    {node("a", notReady), node("b", cordoned)},
		"different kubelets (v1.36.8, v1.37.2)":            {node("a"), node("b", older)},
		"some nodes are simulated":                         {node("a"), node("b", kwok)},
	} {
		_, err := describeNodes(nodes, map[string]string{"pool": "test"})
		assert.ErrorContains(t, err, want)
	}
}

func TestLoadedWitness(t *testing.T) {
	image, err := images.Witness(t.Context(), runtime.GOARCH)
	require.NoError(t, err)
	loaded := func(n *corev1.Node) { n.Status.Images = []corev1.ContainerImage{{Names: []string{image.Ref}}} }
	young := func(n *corev1.Node) { n.CreationTimestamp = metav1.NewTime(time.Now()) }
	later := func(context.Context) ([]corev1.Node, error) { return []corev1.Node{node("a", loaded)}, nil }

	_, err = loadedWitness(t.Context(), []corev1.Node{node("a", loaded), node("b")}, later)
	assert.ErrorContains(t, err, "node b does not have the witness image: run `startline push --image-repository R`")

	ref, err := loadedWitness(t.Context(), []corev1.Node{node("a", young)}, later)
	require.NoError(t, err)
	assert.Equal(t, image.Ref, ref)
}
