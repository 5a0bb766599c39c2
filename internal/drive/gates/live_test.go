package gates

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/e2e-framework/klient/decoder"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"

	checks "github.com/startline/startline/checks/gates"
	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/existing"
	"github.com/startline/startline/cluster/local"
	"github.com/startline/startline/deploy"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/drive"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/results"
)

// keepGates refuses the patches that ungate the pods of the run "stuck".
const keepGates = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: keep-gates}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE]}]
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: startline-stuck-1}}
  validations:
    - expression: object.spec.?schedulingGates.orValue([]) == oldObject.spec.?schedulingGates.orValue([])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: keep-gates}
spec: {policyName: keep-gates, validationActions: [Deny]}
`

type verdicts = map[string]results.Verdict

// With -artifacts, go test keeps each run's evidence.
func TestWithRealKueue(t *testing.T) {
	if testing.Short() || !local.Available() {
		t.Skip("needs a local cluster")
	}
	ctx := t.Context()
	host, err := local.Start(ctx, cluster.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, host.Close()) })
	policy, err := os.ReadFile("../../../deploy/policy.yaml")
	require.NoError(t, err)
	admin, err := resources.New(host.RESTConfig())
	require.NoError(t, err)
	manifests := strings.Join([]string{keepGates, deploy.RBAC, string(policy)}, "---\n")
	require.NoError(t, decoder.DecodeEach(ctx, strings.NewReader(manifests), decoder.CreateHandler(admin)))
	account := host.RESTConfig()
	account.Impersonate.UserName = "system:serviceaccount:startline:startline"
	shared, err := existing.FromConfig(ctx, account, cluster.Options{})
	require.NoError(t, err)
	patient := Options{Timeout: time.Minute}

	t.Run("a shared cluster with no Kueue is skipped", func(t *testing.T) {
		err := Run(ctx, newRun(t, shared, "none").begin(t), patient, nil)
		assert.ErrorAs(t, err, new(drive.Skip))
		assert.ErrorContains(t, err, "this cluster has no Kueue")
	})

	own := newRun(t, host, "stuck")
	t.Run("a policy that refuses the ungating patch fails gate.none-stuck", func(t *testing.T) {
		session := own.begin(t)
		require.NoError(t, Run(ctx, session, Options{Timeout: time.Second}, [][]Load{{{Name: "kept", Pods: 4, Group: 2}}}))
		session.End(nil)
		stuck := fixture.Check(t, own.judge(), "gate.none-stuck", "kept:gate=admission,group=2")
		assert.Equal(t, results.Fail, stuck.Verdict)
		assert.Contains(t, stuck.Message, "4 of 4 pods stayed gated")
	})

	t.Run("a replacement pod is timed from its group's admission", func(t *testing.T) {
		session := own.begin(t)
		require.NoError(t, Run(ctx, session, patient, [][]Load{{{Name: "replaced", Pods: 3, Group: 2, Replaced: true}}}))
		session.End(nil)
		check := fixture.Check(t, own.judge(), "gate.metric-replacement", "replaced:gate=admission,group=2")
		assert.Equal(t, results.Known, check.Verdict, check.Message)
	})

	second := own.begin(t)
	webhooks := own.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	t.Run("another Kueue runs rounds on the same cluster", func(t *testing.T) {
		left, err := webhooks.List(ctx, metav1.ListOptions{})
		require.NoError(t, err)
		assert.Empty(t, left.Items)
		round, err := Rounds(ctx, second, patient, Load{Name: "round", Pods: 2})
		require.NoError(t, err)
		for _, warmUp := range []bool{true, false, false} {
			require.NoError(t, round(ctx, warmUp))
		}
		second.End(nil)
		count := fixture.Check(t, own.judge(), "gate.metric-count", "round:gate=admission")
		assert.Equal(t, "2 samples for as many removals, each under its labels (2 of 2 batches)", count.Message)
	})

	t.Run("an installed Kueue is used under the shipped RBAC, and left as it was", func(t *testing.T) {
		// That Kueue stands in for one that serves every namespace.
		_, err := webhooks.Patch(ctx, second.Namespace, types.JSONPatchType, []byte(`[{"op":"remove","path":"/webhooks/0/namespaceSelector"}]`), metav1.PatchOptions{})
		require.NoError(t, err)
		guest := newRun(t, shared, "guest")
		session := guest.begin(t)
		require.NoError(t, Run(ctx, session, patient, [][]Load{{
			{Name: "held", Pods: 2, Group: 2, Held: true}, {Name: "refused", Pods: 1, Patch: Refused},
		}}))
		session.End(nil)
		require.NoError(t, guest.close())

		const held, refused = "held:gate=admission,group=2", "refused:gate=admission"
		result := guest.judge()
		assert.Equal(t, verdicts{held: results.Pass, refused: results.Skip}, fixture.Verdicts(result, "gate.none-stuck"))
		assert.Equal(t, verdicts{held: results.Pass, refused: results.Skip}, fixture.Verdicts(result, "pods.all-started"))
		assert.Equal(t, verdicts{held: results.Skip, refused: results.Skip}, fixture.Verdicts(result, "gate.metric-count"))
		for _, resource := range []string{"clusterqueues", "resourceflavors", "localqueues"} {
			left, err := dynamic.NewForConfigOrDie(host.RESTConfig()).Resource(existing.KueueAPI.WithResource(resource)).
				List(ctx, metav1.ListOptions{LabelSelector: existing.RunLabel + "=guest"})
			require.NoError(t, err)
			assert.Empty(t, left.Items, resource)
		}
	})
}

type testRun struct {
	*drive.Rig
	journal *evidence.Journal
	close   func() error
}

func newRun(t *testing.T, c cluster.Cluster, id string) testRun {
	file, err := os.Create(filepath.Join(t.ArtifactDir(), evidence.FileName))
	require.NoError(t, err)
	fail := func(err error) { t.Error(err) }
	// The watches outlive the test by a moment, and then find the file closed.
	journal := evidence.NewJournal(file, func(error) {})
	journal.Append(evidence.Record{Header: &evidence.Header{
		Format: evidence.FormatVersion, Command: "go test ./internal/drive/gates -run TestWithRealKueue -artifacts",
	}})
	rig, err := drive.NewRig(context.Background(), c, drive.Options{Journal: journal, RunID: id, Progress: t.Output(), Abort: fail})
	require.NoError(t, err)
	run := testRun{rig, journal, sync.OnceValue(rig.Close)}
	t.Cleanup(func() {
		assert.NoError(t, run.close())
		journal.Append(evidence.Record{End: &evidence.End{}})
		assert.NoError(t, file.Close())
	})
	return run
}

func (r testRun) begin(t *testing.T) *drive.Session {
	session, err := r.Begin(t.Context(), evidence.SuiteStart{Name: "gates"}, drive.Closely)
	require.NoError(t, err)
	return session
}

func (r testRun) judge() (result *results.Result) {
	r.journal.View(func(run *evidence.Run) { result = fixture.Judge(run, checks.Rubric) })
	return result
}
