package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/results"
)

// asCommand makes the test binary be the command, for tests that send it signals.
const asCommand = "TEST_AS_STARTLINE"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	// A test's runs are no part of the CI job's summary.
	os.Unsetenv("GITHUB_STEP_SUMMARY")
	os.Exit(m.Run())
}

func startline(t *testing.T, args ...string) (status int, output string) {
	t.Helper()
	var both bytes.Buffer
	status = execute(t.Context(), args, &both, &both)
	return status, both.String()
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

// storedRun returns a folder that holds the evidence of a recorded run.
func storedRun(t *testing.T, recording string) string {
	t.Helper()
	text, err := io.ReadAll(fixture.Open(t, recording))
	require.NoError(t, err)
	return filepath.Dir(write(t, evidence.FileName, string(text)))
}

func TestCheckJudgesStoredEvidence(t *testing.T) {
	dir := storedRun(t, "sli-v1.37.2")
	for _, test := range []struct {
		flags  []string
		status int
	}{
		{nil, results.ExitOK},
		{[]string{"--strict"}, results.ExitFailed},
		{[]string{"--known", write(t, "empty.yaml", "")}, results.ExitFailed},
		{[]string{"--known", write(t, "bom.yaml", "\ufeff[]\r\n")}, results.ExitFailed},
	} {
		status, output := startline(t, append([]string{"check", dir}, test.flags...)...)
		assert.Equal(t, test.status, status, "%v: %s", test.flags, output)
		result, err := results.Load(dir)
		require.NoError(t, err)
		assert.Equal(t, test.status, result.ExitStatus())
	}
	for _, report := range []string{"report.html", "junit.xml", "summary.md", "pods.csv"} {
		assert.FileExists(t, filepath.Join(dir, report))
	}
}

func TestTheListedDefectsCanBeGivenBack(t *testing.T) {
	_, list := startline(t, "list", "--known")
	status, output := startline(t, "check", storedRun(t, "sli-v1.37.2"), "--known", write(t, "known.yaml", list))
	assert.Equal(t, results.ExitOK, status, output)
}

func TestStoredRunsAreCompared(t *testing.T) {
	old, current := storedRun(t, "sli-v1.34.3"), storedRun(t, "sli-v1.37.2")
	for _, dir := range []string{old, current} {
		status, output := startline(t, "check", dir)
		require.Equal(t, results.ExitOK, status, output)
	}
	status, output := startline(t, "compare", current, old, "--out", t.TempDir())
	assert.Equal(t, results.ExitFailed, status, output)
	assert.Contains(t, output, "initContainers=1,initRuntime=2s")
}

func TestMistakesAreNamedBeforeAnythingStarts(t *testing.T) {
	t.Setenv("ARTIFACTS", t.TempDir())
	held := storedRun(t, "sli-v1.37.2")
	scenario := write(t, "s.yaml", "apiVersion: startline/v1\nkind: Scenario\nname: slo\n")
	for command, says := range map[string]string{
		"run slow":                             `no suite "slow"`,
		"run --profile huge":                   `no profile "huge"`,
		"run --provider minikube":              `no provider "minikube"`,
		"run --feature-gates Fast":             "not like Name=true",
		"run --nodes -1":                       "--nodes is -1",
		"run --slo-quantile 99":                "a fraction such as 0.99",
		"run --known absent.yaml":              "absent.yaml",
		"run -f absent.yaml":                   "absent.yaml",
		"run slo -f " + scenario:               `named "slo"`,
		"run slo --out " + held:                "already holds a run",
		"check " + t.TempDir():                 "not a run's folder",
		"compare " + held:                      "two runs",
		"compare --head kubelt=v1.37.2":        "expected a flag of run",
		"compare --head nodes=2":               "both sides",
		"compare --head runc=runc --pairs 3":   "at least 10",
		"up --kubeconfig " + scenario:          "never overwrites",
		"push":                                 "--image-repository",
		"run --known " + write(t, "k", "a: b"): "a YAML list",
	} {
		status, output := startline(t, strings.Fields(command)...)
		assert.Equal(t, results.ExitUsage, status, command)
		assert.Contains(t, output, says, command)
	}
	left, err := os.ReadDir(os.Getenv("ARTIFACTS"))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestVariablesSetFlagsAndFlagsWin(t *testing.T) {
	t.Setenv("STARTLINE_SLO_PODS", "77")
	_, output := startline(t, "run", "slo", "--dry-run")
	assert.Contains(t, output, "1 × 77 pods")
	_, output = startline(t, "run", "slo", "--dry-run", "--slo-pods", "88")
	assert.Contains(t, output, "1 × 88 pods")

	t.Setenv("STARTLINE_SLO_PODS", "many")
	status, output := startline(t, "run", "slo", "--dry-run")
	assert.Equal(t, results.ExitUsage, status)
	assert.Contains(t, output, "STARTLINE_SLO_PODS")
}

func TestEveryExampleAndProfileIsValid(t *testing.T) {
	args := []string{"run", "--dry-run", "--profile", "full"}
	status, output := startline(t, args...)
	assert.Equal(t, results.ExitOK, status, output)
	assert.Contains(t, output, "1 × 300 pods", "p99 takes 299 samples")

	files, err := filepath.Glob("../../examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		status, output := startline(t, append(args, "-f", file)...)
		assert.Equal(t, results.ExitOK, status, output)
	}
}
