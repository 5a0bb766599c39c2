package existing

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/local"
	"github.com/startline/startline/deploy"
	"github.com/startline/startline/workloads"
)

const (
	patient = 2 * time.Minute
	often   = 200 * time.Millisecond
)

func TestUnderTheShippedRBAC(t *testing.T) {
	if testing.Short() || !local.Available() {
		t.Skip("needs a local cluster")
	}
	host, err := local.Start(t.Context(), cluster.Options{Nodes: 2})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, host.Close()) })
	policy, err := os.ReadFile("../../deploy/policy.yaml")
	require.NoError(t, err)
	apply(t, host.RESTConfig(), string(policy)+"---\n"+deploy.RBAC+"---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: nobody, namespace: startline}}")

	_, err = Start(t.Context(), cluster.Options{Kubeconfig: kubeconfigOf(t, host, "nobody")})
	assert.ErrorContains(t, err, "missing cluster-wide permissions: create namespaces, get namespaces,")
	assert.ErrorContains(t, err, "delete priorityclasses.scheduling.k8s.io, list nodes, get nodes/proxy;")

	options := cluster.Options{Kubeconfig: kubeconfigOf(t, host, "startline"), NodeSelector: "kubernetes.io/hostname=node-2"}
	c, err := Start(t.Context(), options)
	require.NoError(t, err)
	info := c.Info()
	assert.Equal(t, []string{"node-2"}, info.Nodes)
	assert.True(t, info.Shared)
	assert.Equal(t, host.Info().WitnessImage, info.WitnessImage)
	for _, program := range []string{"kubelet", "kube-apiserver"} {
		assert.Equal(t, host.Info().Components[program].Version, info.Components[program].Version)
	}
	assert.NotImplements(t, (*cluster.KubeletControl)(nil), c)
	client := kubernetes.NewForConfigOrDie(c.RESTConfig())

	before := time.Now()
	startRun(t, client, "dead", before.Add(-time.Hour))
	t.Run("every shape of pod starts, restricted", func(t *testing.T) { startEveryShape(t, client, info, "dead") })

	t.Run("the kubelet's log is read from where it was", func(t *testing.T) {
		require.Implements(t, (*cluster.KubeletLogs)(nil), c)
		log := readLog(t, c.(cluster.KubeletLogs), "node-2", before)
		assert.Contains(t, log, `"Observed pod startup duration" pod="dead/`)
		assert.NotContains(t, log, "Started kubelet")
	})

	t.Run("the policy keeps writes to the run's objects", func(t *testing.T) {
		const denied = "startline may change only"
		dryRun := []string{metav1.DryRunAll}
		require.EventuallyWithT(t, func(collect *assert.CollectT) { // the API server loads a policy within a second
			assert.ErrorContains(collect, client.CoreV1().Namespaces().Delete(t.Context(), "startline", metav1.DeleteOptions{DryRun: dryRun}), denied)
		}, patient, often)
		_, err := client.CoreV1().Secrets("kube-system").Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s"}}, metav1.CreateOptions{DryRun: dryRun})
		assert.ErrorContains(t, err, denied)
		assert.NoError(t, client.CoreV1().Pods("dead").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})

	t.Run("clean removes dead runs only", func(t *testing.T) {
		startRun(t, client, "just-killed", time.Now())
		startRun(t, client, "alive", time.Now().Add(-time.Minute))
		var progress bytes.Buffer
		// The live run renews its mark as soon as the cleaner says that it is watching.
		renew := writerFunc(func(line []byte) {
			if bytes.HasPrefix(line, []byte("waiting")) {
				patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, AliveAnnotation, time.Now().Add(time.Second).Format(time.RFC3339))
				_, err := client.CoreV1().Namespaces().Patch(t.Context(), "alive", "application/merge-patch+json", patch, metav1.PatchOptions{})
				require.NoError(t, err)
			}
		})
		sweeper := cleaner{metadata.NewForConfigOrDie(c.RESTConfig()), io.MultiWriter(&progress, renew), time.Second}
		require.NoError(t, sweeper.clean(t.Context()))

		left, err := sweeper.runs(t.Context())
		require.NoError(t, err)
		assert.Len(t, left, 1)
		assert.Len(t, left["alive"].objects, 2)
		assert.Contains(t, progress.String(), "leaving run alive")
		assert.Contains(t, progress.String(), "removing priorityclasses/dead of run dead")
	})
}

type writerFunc func([]byte)

func (f writerFunc) Write(line []byte) (int, error) {
	f(line)
	return len(line), nil
}

func apply(t *testing.T, config *rest.Config, manifests string) {
	client := dynamic.NewForConfigOrDie(config)
	for documents := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object unstructured.Unstructured
		err := documents.Decode(&object)
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(t, err)
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		_, err = client.Resource(resource).Namespace(object.GetNamespace()).Create(t.Context(), &object, metav1.CreateOptions{FieldValidation: "Strict"})
		require.NoError(t, err)
	}
}

// kubeconfigOf writes one with the token of an account in the namespace startline.
func kubeconfigOf(t *testing.T, host cluster.Cluster, account string) string {
	config := host.RESTConfig()
	request, err := kubernetes.NewForConfigOrDie(config).CoreV1().ServiceAccounts("startline").
		CreateToken(t.Context(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"c": {Server: config.Host, CertificateAuthorityData: config.CAData, TLSServerName: config.ServerName}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"u": {Token: request.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{"x": {Cluster: "c", AuthInfo: "u"}},
		CurrentContext: "x",
	}, path))
	return path
}

// startRun creates a namespace and a priority class, both named after the run.
func startRun(t *testing.T, client kubernetes.Interface, id string, alive time.Time) {
	_, err := client.SchedulingV1().PriorityClasses().Create(t.Context(), &schedulingv1.PriorityClass{
		ObjectMeta: metav1.ObjectMeta{Name: id, Labels: map[string]string{RunLabel: id}}, PreemptionPolicy: new(corev1.PreemptNever),
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	_, err = client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:        id,
		Labels:      map[string]string{RunLabel: id, "pod-security.kubernetes.io/enforce": "restricted"},
		Annotations: map[string]string{AliveAnnotation: alive.Format(time.RFC3339)},
	}}, metav1.CreateOptions{})
	require.NoError(t, err)
	// Pods are refused until this account exists, and its controller may lag.
	_, err = client.CoreV1().ServiceAccounts(id).Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		require.NoError(t, err)
	}
}

func startEveryShape(t *testing.T, client kubernetes.Interface, info cluster.Info, namespace string) {
	scenarios, err := workloads.Parse("shapes", []byte(`
apiVersion: startline/v1
kind: Scenario
name: shapes
include:
  - {probe: all, probePeriod: 1s, probeTimeout: 10s, probeFailureThreshold: 30, probeHandler: [http, tcp, grpc]}
  - {probe: all, probePeriod: 1s, probeTimeout: 10s, probeFailureThreshold: 30, probeHandler: exec, warmUp: 1s,
     sidecars: 1, initContainers: 1, initRuntime: 10ms, containers: 2, kubeletRestart: kill}
  - {volume: [emptyDir, secret, projected]}
`))
	require.NoError(t, err)
	s, pods := scenarios[0], client.CoreV1().Pods(namespace)
	for i, c := range s.Cases() {
		for _, object := range c.Objects(namespace) {
			resource := strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%Ts", object), "*v1."))
			require.NoError(t, client.CoreV1().RESTClient().Post().Namespace(namespace).Resource(resource).Body(object).Do(t.Context()).Error())
		}
		_, err := pods.Create(t.Context(), s.Pod(c, workloads.PodOptions{
			Name: fmt.Sprint("shape-", i), Namespace: namespace, PriorityClass: namespace,
			WitnessImage: info.WitnessImage, NodeSelector: info.NodeSelector,
		}), metav1.CreateOptions{})
		require.NoError(t, err, c.Params)
	}
	require.EventuallyWithT(t, func(collect *assert.CollectT) {
		list, err := pods.List(t.Context(), metav1.ListOptions{})
		require.NoError(collect, err)
		for _, pod := range list.Items {
			assert.Equal(collect, info.Nodes[0], pod.Spec.NodeName)
			assert.True(collect, slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			}), "%s: %+v", pod.Name, pod.Status)
		}
	}, patient, often)
}
