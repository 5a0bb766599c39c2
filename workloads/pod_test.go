package workloads

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPodContainers(t *testing.T) {
	c := Case{
		Containers: 2, InitContainers: 2, InitRuntime: 2 * second, Sidecars: 2,
		Probe: AllProbes, ProbeHandler: GRPC, WarmUp: 3 * second, KubeletRestart: Kill,
	}.withDefaults()
	pod := Scenario{}.Pod(c, PodOptions{WitnessImage: "witness", Image: "big", InitImage: "other"})

	var got [][]string
	for _, container := range containers(&pod.Spec) {
		got = append(got, append([]string{container.Name, container.Image}, container.Args...))
	}
	assert.Equal(t, [][]string{
		{"init-1", "other", "-run=2s"}, {"init-2", "other", "-run=2s"},
		{"sidecar-1", "witness"}, {"sidecar-2", "witness"},
		{"main", "big", "-startup=grpc", "-readiness=grpc", "-liveness=grpc", "-warm-up=3s", "-crashable"},
		{"main-2", "witness"},
	}, got)
	assert.Nil(t, pod.Spec.InitContainers[1].RestartPolicy)
	assert.Equal(t, corev1.ContainerRestartPolicyAlways, *pod.Spec.InitContainers[2].RestartPolicy)
	assert.NotNil(t, pod.Spec.InitContainers[2].StartupProbe)
	assert.Nil(t, pod.Spec.InitContainers[3].StartupProbe)
}

func TestAPodWithARuntimeExitsForGood(t *testing.T) {
	spec := Scenario{}.Pod(Case{Containers: 2, Runtime: second}, PodOptions{}).Spec
	assert.Equal(t, corev1.RestartPolicyNever, spec.RestartPolicy)
	assert.Equal(t, []string{"-run=1s"}, spec.Containers[0].Args)
	assert.Equal(t, []string{"-run=1s"}, spec.Containers[1].Args)
}

func TestPodProbes(t *testing.T) {
	probe := func(handler ProbeHandler) *corev1.Probe {
		c := Case{Probe: Liveness, ProbeHandler: handler, ProbeInitialDelay: 5 * second, ProbeTimeout: 2 * second}
		main := Scenario{}.Pod(c.withDefaults(), PodOptions{}).Spec.Containers[0]
		require.Nil(t, main.StartupProbe)
		require.Nil(t, main.ReadinessProbe)
		return main.LivenessProbe
	}
	assert.Equal(t, &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"/witness", "probe", "liveness"}}},
		InitialDelaySeconds: 5, PeriodSeconds: 10, TimeoutSeconds: 2, FailureThreshold: 3,
	}, probe(Exec))
	assert.Equal(t, 8083, probe(HTTP).HTTPGet.Port.IntValue())
	assert.Equal(t, 8083, probe(TCP).TCPSocket.Port.IntValue())
	assert.EqualValues(t, 8083, probe(GRPC).GRPC.Port)
}

func TestHeldPods(t *testing.T) {
	pod := Scenario{}.Pod(Case{SchedulingGate: second, Unschedulable: second}, PodOptions{Name: "held"})
	assert.Equal(t, []corev1.PodSchedulingGate{{Name: Gate}}, pod.Spec.SchedulingGates)
	term := pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
	assert.Equal(t, map[string]string{AnchorLabel: "held"}, term.LabelSelector.MatchLabels)
}

func TestEveryVolumeHasItsObjects(t *testing.T) {
	for _, volume := range choices[reflect.TypeFor[Volume]()] {
		c := Case{Volume: Volume(volume)}
		spec := Scenario{}.Pod(c, PodOptions{}).Spec
		assert.Len(t, spec.Volumes, count(c.Volume != NoVolume), volume)

		var needed, made []reference
		visitReferences(spec, func(kind, name string, _ *bool) { needed = append(needed, reference{kind, name}) })
		for _, o := range c.Objects("run") {
			made = append(made, reference{reflect.TypeOf(o).Elem().Name(), o.(metav1.Object).GetName()})
		}
		assert.Equal(t, needed, made, volume)
	}
}

func TestPodFromTemplate(t *testing.T) {
	template := &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web", "run": "theirs"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web"}}, NodeSelector: map[string]string{"disk": "ssd"}},
	}
	before := template.DeepCopy()
	s := Scenario{Template: template, Customize: func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = pod.Name }}
	pod := s.Pod(Case{}, PodOptions{Name: "web-1", Labels: map[string]string{"run": "ours"}, NodeSelector: map[string]string{"pool": "test"}})

	assert.Equal(t, map[string]string{"app": "web", "run": "ours"}, pod.Labels)
	assert.Equal(t, map[string]string{"disk": "ssd", "pool": "test"}, pod.Spec.NodeSelector)
	assert.Equal(t, []corev1.Container{{Name: "web", Image: "web-1"}}, pod.Spec.Containers)
	assert.Equal(t, before, template)
}
