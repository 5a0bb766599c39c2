package suites

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/existing"
	"github.com/startline/startline/cluster/providers"
	"github.com/startline/startline/reports"
	"github.com/startline/startline/results"
)

// Test runs suites as subtests of t, on a cluster that it starts and removes.
// Each subtest is named SUITE/CHECK/CASE. Only the suites that -run selects are
// run, and under -short none is.
func Test(t *testing.T, settings Settings, suites ...Suite) {
	env.New().Test(t, Features(t, settings, suites...)...)
}

// Features returns an e2e-framework feature for each suite, to run in t.
//
// If the settings name no provider and the environment has a kubeconfig, the
// suites run on its cluster, as with the provider "existing". When t ends, they
// clean up and write their reports; whatever would not exit 0 then fails t.
func Features(t *testing.T, settings Settings, suites ...Suite) []features.Feature {
	t.Helper()
	if testing.Short() {
		t.Skip("the suites need a cluster")
	}
	require.NoError(t, settings.Validate(suites))
	defeatTestCache()
	if settings.Progress == nil {
		settings.Progress = t.Output()
	}
	run := &testRun{settings: settings, ctx: testContext(t)}
	t.Cleanup(func() { run.finish(t) })
	var all []features.Feature
	for _, suite := range suites {
		all = append(all, run.feature(suite))
	}
	return all
}

// defeatTestCache keeps go test from answering a later run with this one's
// result: it caches nothing without the log of what the test read.
func defeatTestCache() {
	if log := flag.Lookup("test.testlogfile"); log != nil && log.Value.String() != "" {
		_ = os.Remove(log.Value.String()) // An earlier call may have removed it.
	}
}

// testContext ends at a signal, and early enough before go test's timeout, which
// allows no clean-up, to leave time for one.
func testContext(t *testing.T) context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	deadline, limited := t.Deadline()
	if !limited {
		return ctx
	}
	ctx, cancel := context.WithDeadlineCause(ctx, deadline.Add(-min(time.Until(deadline)/4, time.Minute)),
		errors.New("go test's -timeout was about to pass: raise it, and run `startline prepare` first"))
	t.Cleanup(cancel)
	return ctx
}

// testRun is the run behind a test's features. Its cluster starts with the first of them.
type testRun struct {
	settings Settings
	ctx      context.Context
	runner   *Runner
	noStart  error
	// judged says that -run selected some verdict other than a skip.
	judged bool
}

func (r *testRun) feature(suite Suite) features.Feature {
	var pending []results.Check
	// report makes a subtest of each of one check's verdicts.
	report := func(t *testing.T, id string) {
		for _, verdict := range pending {
			if verdict.ID != id {
				continue
			}
			if label := verdict.Label(); label != "" {
				t.Run(label, func(t *testing.T) { r.assert(t, verdict) })
			} else {
				r.assert(t, verdict)
			}
		}
	}
	feature := features.New(suite.Name).Setup(func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
		pending = r.run(t, suite, config)
		return ctx
	})
	assessed := map[string]bool{}
	for _, check := range suite.Checks() {
		assessed[check.ID] = true
		feature.Assess(check.ID, func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			if !slices.ContainsFunc(pending, func(verdict results.Check) bool { return verdict.ID == check.ID }) {
				t.Skip("it applies to no case of this run")
			}
			report(t, check.ID)
			return ctx
		})
	}
	// A scenario's thresholds are checks too, but only its verdicts name them all.
	return feature.Teardown(func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
		for _, verdict := range pending {
			if !assessed[verdict.ID] {
				assessed[verdict.ID] = true
				t.Run(verdict.ID, func(t *testing.T) { report(t, verdict.ID) })
			}
		}
		return ctx
	}).Feature()
}

func (r *testRun) run(t *testing.T, suite Suite, config *envconf.Config) []results.Check {
	settings := r.settings
	if settings.Provider == "" && config.KubeconfigFile() != "" {
		// Nothing is built for the environment's own cluster.
		settings.Provider = providers.Existing
	}
	require.NoError(t, Prepare(r.ctx, settings, suite))
	if r.runner == nil && r.noStart == nil {
		r.runner, r.noStart = r.start(config)
	}
	require.NoError(t, r.noStart)
	verdicts, err := r.runner.Run(suite)
	assert.NoError(t, err, "the suite did not reach its end")
	if len(verdicts) == 1 && verdicts[0].ID == suite.Name {
		t.Skip(verdicts[0].Message)
	}
	return verdicts
}

func (r *testRun) start(config *envconf.Config) (*Runner, error) {
	if r.settings.Provider != "" || config.KubeconfigFile() == "" {
		return Start(r.ctx, r.settings)
	}
	client, err := config.NewClient()
	if err != nil {
		return nil, err
	}
	return start(r.ctx, r.settings, func(options cluster.Options) (cluster.Cluster, error) {
		return existing.FromConfig(r.ctx, client.RESTConfig(), options)
	})
}

func (r *testRun) assert(t *testing.T, verdict results.Check) {
	t.Helper()
	if verdict.Verdict == results.Skip {
		t.Skip(verdict.Message)
	}
	r.judged = true
	said := string(verdict.Verdict) + ": " + verdict.Message
	if verdict.Evidence != "" && verdict.Verdict != results.Pass {
		said += "\nsee " + filepath.Join(r.runner.Dir, verdict.Evidence)
	}
	if verdict.Verdict == results.Pass || verdict.Verdict == results.Known && !r.settings.Strict {
		t.Log(said)
	} else {
		t.Error(said)
	}
}

func (r *testRun) finish(t *testing.T) {
	if r.runner == nil {
		return
	}
	result, err := r.runner.Finish()
	var summary strings.Builder
	reports.Summary(&summary, result, false)
	t.Logf("\n%sReport: %s", &summary, filepath.Join(r.runner.Dir, reports.HTMLFile))
	assert.NoError(t, cmp.Or(err, reports.AppendStepSummary(filepath.Join(r.runner.Dir, reports.MarkdownFile))))
	assert.Empty(t, result.Incomplete, "the run is incomplete")
	assert.True(t, r.judged, "no check was judged: all that -run selects were skipped, or it selects none")
	for _, suite := range result.Suites {
		assert.False(t, suite.Named && suite.Skipped != "", "suite %s was asked for, but %s", suite.Name, suite.Skipped)
	}
}
