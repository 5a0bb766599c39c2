package workloads

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// podWith is a manifest whose one container has more fields.
func podWith(fields string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - {name: a, image: a, %s}\n", fields)
}

func TestManifestOfAnApplication(t *testing.T) {
	scenarios := mustParse(t, readFile(t, "testdata/app.yaml"))
	require.Len(t, scenarios, 1)
	s := scenarios[0]
	assert.Equal(t, []any{"web-shop", 3, 340 * second}, []any{s.Name, s.Pods, s.Timeout})
	assert.Equal(t, []runtime.Object{
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"port": "8080"}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "database"}, Data: map[string][]byte{"password": []byte("hunter2")}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "web"}},
	}, s.Objects)

	spec := s.Template.Spec
	assert.Equal(t, "500m", spec.Containers[0].Resources.Requests.Cpu().String())
	assert.EqualValues(t, 8080, spec.Containers[0].StartupProbe.HTTPGet.Port.IntVal)
	assert.EqualValues(t, 0o644, *spec.Volumes[0].ConfigMap.DefaultMode)

	assert.Empty(t, spec.PriorityClassName)
	assert.Nil(t, spec.Affinity.PodAntiAffinity)
	assert.NotNil(t, spec.Volumes[1].EmptyDir)
	assert.Len(t, s.Notes, 3)
}

// The file is a real cluster's: a ReplicaSet with its two pods, and a DaemonSet's pod.
func TestOutputOfKubectlGet(t *testing.T) {
	scenarios := mustParse(t, readFile(t, "testdata/kubectl-get.yaml"))
	require.Len(t, scenarios, 2)
	assert.Equal(t, []string{"web-5cfcff56fb", "agent"}, []string{scenarios[0].Name, scenarios[1].Name})
	assert.Equal(t, []runtime.Object{
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"a": "b"}},
	}, scenarios[0].Objects)

	pod := scenarios[1].Template
	assert.Equal(t, metav1.ObjectMeta{Labels: map[string]string{"app": "agent"}}, pod.ObjectMeta)
	assert.Empty(t, pod.Spec.NodeName)
	assert.Nil(t, pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	assert.Nil(t, pod.Spec.Priority)
	assert.Empty(t, pod.Spec.Volumes)
	assert.Empty(t, pod.Spec.Containers[0].VolumeMounts)
}

func TestEveryKindOfWorkload(t *testing.T) {
	const pod = "{spec: {containers: [{name: a, image: a}]}}"
	var text string
	for _, kind := range []string{"Deployment", "ReplicaSet", "DaemonSet", "job"} {
		text += fmt.Sprintf("---\n{apiVersion: apps/v1, kind: %s, metadata: {name: a}, spec: {template: %s}}\n", kind, pod)
	}
	text += `---
{apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {template: ` + pod + `}}}}
---
{apiVersion: v1, kind: PodList, items: [` + pod + `]}
---
{apiVersion: batch.example.com/v1, kind: Job, spec: {tasks: []}}
---
{apiVersion: v1, kind: Node}
---
{apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{metadata: {name: disk}}], template: ` + pod + `}}`

	var got []string
	for _, s := range mustParse(t, text) {
		got = append(got, fmt.Sprint(s.Name, " ", len(s.Template.Spec.Volumes)))
		assert.Equal(t, "a", s.Template.Spec.Containers[0].Image)
	}
	assert.Equal(t, []string{"a 0", "a-2 0", "a-3 0", "a-4 0", "cronjob 0", "pod 0", "statefulset 1"}, got)
}

func TestPodsWithHostPortsTakeTurns(t *testing.T) {
	s := mustParse(t, podWith("ports: [{containerPort: 80, hostPort: 80}]"))[0]
	assert.Len(t, s.Plan(1, false), 3)
}

func TestManifestProblems(t *testing.T) {
	for text, want := range map[string]string{
		podWith("readinesProbe: {}"):                                                `f.yaml:5: Pod.spec.containers[0]: unknown field "readinesProbe"; did you mean readinessProbe?`,
		podWith("startupProbe: {periodSeconds: 0.5}"):                               "startupProbe.periodSeconds: is not a valid int32",
		podWith("resources: {limits: {cpu: 1e-999999999}}"):                         "limits: is not a valid Quantity",
		podWith("envFrom: [{configMapRef: {name: app}}]"):                           `needs the ConfigMap "app"; add it to this file`,
		podWith("command: sleep 5"):                                                 "command: want a list",
		"{apiVersion: v1, kind: Pod}":                                               "has no containers",
		"{apiVersion: v1, kind: Pod, spec: {containers: [{name: a}]}}":              "needs a name and an image",
		"{apiVersion: apps/v1, kind: Deploymnet}":                                   "did you mean Deployment?",
		"{apiVersion: v1, kind: Secret}":                                            "has no metadata.name",
		"{apiVersion: v1, kind: SecretList, items: [&a {metadata: {name: a}}, *a]}": `is also named "a"`,
	} {
		assert.Contains(t, parseError(t, text), want)
	}
}

func TestProblemsQuoteNoSecret(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	for _, text := range []string{
		secret + "data: {password: hunter2!}",
		secret + "data: hunter2",
		secret + "hunter2: x",
		secret + "immutable: hunter2",
		secret + "stringData: {password: *hunter2}",
		secret + "stringData: {password: [hunter2]}",
		secret + "stringData: {password: !!int hunter2}",
		secret + "stringData: {hunter2: a, hunter2: b}",
		podWith("env: [PASSWORD=hunter2]"),
		podWith("env: [{name: PASSWORD, value: a,hunter2}]"),
		podWith("env: [{name: PASSWORD, value: {hunter2}}]"),
		podWith("env: [{name: PASSWORD, value: %hunter2}]"),
		"PASSWORD=hunter2",
	} {
		assert.NotContains(t, parseError(t, text), "hunter2")
	}
}
