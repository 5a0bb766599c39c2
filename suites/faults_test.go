//go:build linux

package suites

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/local"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// interference may answer a request in the API server's place, or alter its answer.
type interference func(*http.Request, http.RoundTripper) (*http.Response, error)

// faulty is a real cluster, reached over a connection that a test can spoil.
type faulty struct {
	*local.Cluster
	*Runner
	interfere atomic.Pointer[interference]
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (f *faulty) RESTConfig() *rest.Config {
	config := f.Cluster.RESTConfig()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if interfere := f.interfere.Load(); interfere != nil {
				return (*interfere)(r, next)
			}
			return next.RoundTrip(r)
		})
	})
	return config
}

func startFaulty(t *testing.T, out string) *faulty {
	t.Helper()
	if testing.Short() || !local.Available() {
		t.Skip("starts a local cluster")
	}
	f, settings := &faulty{}, DefaultSettings()
	settings.Out = out
	var err error
	f.Runner, err = start(t.Context(), settings, func(options cluster.Options) (cluster.Cluster, error) {
		c, err := local.Start(t.Context(), options)
		f.Cluster, _ = c.(*local.Cluster)
		return f, err
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	return f
}

// try runs a scenario, and returns the result of that alone.
func (f *faulty) try(t *testing.T, scenario workloads.Scenario, interfere interference) *results.Result {
	t.Helper()
	if interfere != nil {
		f.interfere.Store(&interfere)
		defer f.interfere.Store(nil)
	}
	verdicts, err := f.Run(FromScenario(scenario))
	require.NoError(t, err)
	result := &results.Result{Checks: verdicts}
	whole := f.result()
	for _, pod := range whole.Pods {
		if pod.Suite == scenario.Name {
			result.Pods = append(result.Pods, pod)
		}
	}
	require.Len(t, result.Pods, scenario.Pods*len(scenario.Cases()), "every pod is accounted for")
	return result
}

// finish checks that the reports are written, that the stored evidence gives the
// same verdicts, and that no process is left.
func (f *faulty) finish(t *testing.T) *results.Result {
	t.Helper()
	result, err := f.Finish()
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(f.Dir, "report.html"))
	run, err := evidence.Load(f.Dir)
	require.NoError(t, err)
	again, err := Judge(run, "")
	require.NoError(t, err)
	assert.Equal(t, result.Checks, again.Checks)
	assert.Empty(t, descendants(os.Getpid()))
	return result
}

// descendants returns the names of a process's descendants, by their IDs.
func descendants(pid int) map[int]string {
	found := map[int]string{}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for _, field := range strings.Fields(string(text)) {
			child, _ := strconv.Atoi(field)
			name, _ := os.ReadFile("/proc/" + field + "/comm")
			found[child] = strings.TrimSpace(string(name))
			for id, name := range descendants(child) {
				found[id] = name
			}
		}
	}
	return found
}

// atThirdPod returns a Customize that does something as the third pod is built.
func atThirdPod(do func()) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		if strings.HasSuffix(pod.Name, "-3") {
			do()
		}
	}
}

func answer(r *http.Request, code int, body string) *http.Response {
	return &http.Response{
		StatusCode: code, Request: r, Body: io.NopCloser(strings.NewReader(body)),
		Header: http.Header{"Content-Type": {"application/json"}},
	}
}

func isPodWatch(r *http.Request) bool {
	return strings.Contains(r.URL.Path, "/namespaces/") && strings.HasSuffix(r.URL.Path, "/pods") && r.URL.Query().Has("watch")
}

func outcomes(result *results.Result) map[string]int {
	counts := map[string]int{}
	for _, pod := range result.Pods {
		counts[pod.Outcome]++
		if _, timed := pod.Value(workloads.MeasureStartup); timed != (pod.Outcome == "started") {
			counts["a time that does not fit its outcome"]++
		}
	}
	return counts
}

func assertNoFailure(t *testing.T, result *results.Result) {
	t.Helper()
	for _, check := range result.Checks {
		assert.NotEqual(t, results.Fail, check.Verdict, "%s: %s", check.ID, check.Message)
	}
}

// TestFaultsThatARunSurvives shares one cluster among them.
func TestFaultsThatARunSurvives(t *testing.T) {
	f := startFaulty(t, t.TempDir())
	const inGap = "started while the watch was down"

	t.Run("dropped watch", func(t *testing.T) {
		var watches atomic.Int32
		result := f.try(t, workloads.Scenario{Name: "dropped", Pods: 2, Rate: 0.4}, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if !isPodWatch(r) || watches.Add(1) > 1 {
				return next.RoundTrip(r)
			}
			// The first watch shows nothing, and then has expired.
			reader, writer := io.Pipe()
			time.AfterFunc(2*time.Second, func() {
				fmt.Fprint(writer, `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}}`)
				writer.Close()
			})
			response := answer(r, http.StatusOK, "")
			response.Body = reader
			return response, nil
		})
		assert.Equal(t, map[string]int{inGap: 1, "started": 1}, outcomes(result))
		assertNoFailure(t, result)
	})

	t.Run("too many requests", func(t *testing.T) {
		var creates atomic.Int32
		result := f.try(t, workloads.Scenario{Name: "throttled", Pods: 1}, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/pods") || creates.Add(1) > 1 {
				return next.RoundTrip(r)
			}
			response := answer(r, http.StatusTooManyRequests, "")
			response.Header.Set("Retry-After", "1")
			return response, nil
		})
		startup, _ := result.Pods[0].Value(workloads.MeasureStartup)
		assert.Greater(t, startup, 1.0, "a create that is held back is timed from when it was due")
		assertNoFailure(t, result)
	})

	t.Run("failed scrape", func(t *testing.T) {
		var scrapes atomic.Int32
		result := f.try(t, workloads.Scenario{Name: "unscraped", Pods: 1}, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
			if strings.HasSuffix(r.URL.Path, "/metrics") && scrapes.Add(1) > 1 {
				return answer(r, http.StatusBadGateway, ""), nil
			}
			return next.RoundTrip(r)
		})
		assert.Equal(t, results.Inconclusive, fixture.Check(t, result, "sli.total", "").Verdict)
		assert.Equal(t, results.Pass, fixture.Check(t, result, "pods.all-started", "").Verdict)
		assertNoFailure(t, result)
	})

	t.Run("pods that never start", func(t *testing.T) {
		result := f.try(t, workloads.Scenario{
			Name: "stuck", Pods: 5, Rate: 50, Timeout: workloads.Duration(2 * time.Second),
			Customize: func(pod *corev1.Pod) {
				pod.Spec.Containers[0].Image, pod.Spec.Containers[0].ImagePullPolicy = "startline.local/absent", corev1.PullNever
			},
			Thresholds: []workloads.Threshold{{Measure: workloads.MeasureStartup, Quantile: 0.5, Max: workloads.Duration(time.Second)}},
		}, nil)
		check := fixture.Check(t, result, checks.AllStarted.ID, "")
		assert.Equal(t, results.Fail, check.Verdict)
		assert.Contains(t, check.Message, "ErrImageNeverPull")
		assert.Equal(t, results.Fail, fixture.Check(t, result, "threshold.startup.p50", "").Verdict)
	})

	t.Run("starved CPU", func(t *testing.T) {
		for range 2 * runtime.NumCPU() {
			hog := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done")
			hog.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
			require.NoError(t, hog.Start())
			t.Cleanup(func() { _ = hog.Wait() })
		}
		assertNoFailure(t, f.try(t, workloads.Scenario{Name: "starved", Pods: 3, Matrix: workloads.Matrix{InitContainers: []int{0, 1}}}, nil))
	})

	t.Run("API server restart", func(t *testing.T) {
		restarted := make(chan error, 1)
		result := f.try(t, workloads.Scenario{
			Name: "api-restart", Pods: 4,
			Customize: atThirdPod(func() { go func() { restarted <- f.RestartAPIServer(t.Context()) }() }),
		}, nil)
		require.NoError(t, <-restarted)
		counts := outcomes(result)
		assert.Equal(t, 4, counts["started"]+counts[inGap], "%v", counts)
		assertNoFailure(t, result)
	})

	result := f.finish(t)
	assert.Empty(t, result.Incomplete)
	assert.Positive(t, result.Instrument.Gaps)
}

func TestAKubeletThatCrashesFailsTheRun(t *testing.T) {
	f := startFaulty(t, t.TempDir())
	_, err := f.Run(FromScenario(workloads.Scenario{Name: "crash", Pods: 20, Customize: atThirdPod(func() {
		for pid, name := range descendants(os.Getpid()) {
			if name == "kubelet" {
				assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
			}
		}
	})}))
	require.ErrorContains(t, err, "kubelet")
	result := f.finish(t)
	assert.Equal(t, results.Fail, fixture.Check(t, result, "components.alive", "").Verdict)
	assert.Equal(t, results.ExitFailed, result.ExitStatus())
}

func TestAPanicLeavesAPartialReport(t *testing.T) {
	f := startFaulty(t, t.TempDir())
	_, err := f.Run(FromScenario(workloads.Scenario{Name: "panic", Pods: 5, Customize: atThirdPod(func() { panic("boom") })}))
	require.ErrorContains(t, err, "boom")
	result := f.finish(t)
	assert.Contains(t, result.Incomplete, "boom")
	assert.Len(t, result.Pods, 2)
	assert.Equal(t, results.ExitInconclusive, result.ExitStatus())
}

func TestAFullDiskEndsTheRunAndKeepsWhatWasWritten(t *testing.T) {
	if testing.Short() || !local.Available() {
		t.Skip("mounts a small disk")
	}
	disk := t.TempDir()
	require.NoError(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=4m"))
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	f := startFaulty(t, filepath.Join(disk, "run"))
	_, err := f.Run(FromScenario(workloads.Scenario{Name: "full", Pods: 50, Customize: atThirdPod(func() {
		assert.ErrorIs(t, os.WriteFile(filepath.Join(disk, "filler"), make([]byte, 4<<20), 0o600), syscall.ENOSPC)
	})}))
	require.ErrorIs(t, err, syscall.ENOSPC)
	result, err := f.Finish()
	require.ErrorIs(t, err, syscall.ENOSPC)
	assert.Contains(t, result.Incomplete, "no space left")
	assert.Empty(t, descendants(os.Getpid()))

	run, err := evidence.Load(f.Dir)
	require.NoError(t, err)
	stored, err := Judge(run, "")
	require.NoError(t, err)
	assert.NotEmpty(t, stored.Pods)
	assert.Equal(t, results.ExitInconclusive, stored.ExitStatus())
}

func TestGoTestsTimeoutLeavesAPartialReport(t *testing.T) {
	if testing.Short() || !local.Available() {
		t.Skip("starts a local cluster")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	out := t.TempDir()
	child := exec.CommandContext(t.Context(), self, "-test.run=TestSuites/slo", "-test.timeout=12s", "-provider=local", "-slo-pods=1000", "-out="+out)
	child.Dir = "suites"
	output, err := child.CombinedOutput()
	require.Error(t, err)
	assert.NotContains(t, string(output), "panic")
	result, err := results.Load(out)
	require.NoError(t, err, "%s", output)
	assert.Contains(t, result.Incomplete, "-timeout")
}
