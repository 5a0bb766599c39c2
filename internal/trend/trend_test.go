package trend

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// night returns a run with one passed check and a startup series for each median.
func night(index int, kubelet string, medians ...float64) *results.Result {
	r := &results.Result{
		SchemaVersion: results.SchemaVersion,
		Started:       time.Date(2026, 1, 1+index, 3, 0, 0, 0, time.UTC),
		Environment:   results.Environment{Provider: "local", Kubelet: kubelet},
		Suites:        []results.Suite{{Name: "slo"}},
		Checks:        []results.Check{{ID: "slo.startup", Verdict: results.Pass}},
	}
	for i, p50 := range medians {
		subject := results.Subject{Suite: "slo", Case: workloads.Params{"containers": workloads.Int(i + 1)}}
		r.Measures = append(r.Measures, results.Measure{Name: workloads.MeasureStartup, Subject: subject, N: 20, P50: p50})
	}
	return r
}

func history(nights int, runOf func(night int) *results.Result) *Trend {
	runs := make([]*Run, nights)
	for i := range runs {
		runs[i] = newRun(fmt.Sprint(i), runOf(i))
	}
	return newTrend(runs, nil)
}

func store(t testing.TB, dir string, r *results.Result) {
	content, err := json.MarshalIndent(r, "", "  ")
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(dir, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, results.File), content, 0o644))
}

// noisyNights makes medians that each vary by spread, on a machine whose speed
// wanders, and that on one night in twenty is up to 60% slower.
func noisyNights(random *rand.Rand, series int, spread float64) func() []float64 {
	wander := 0.0
	return func() []float64 {
		wander = 0.7*wander + 0.01*random.NormFloat64()
		level := 0.17 * math.Exp(wander)
		if random.Float64() < 0.05 {
			level *= 1.1 + 0.5*random.Float64()
		}
		medians := make([]float64, series)
		for i := range medians {
			medians[i] = level * math.Exp(spread*random.NormFloat64())
		}
		return medians
	}
}

func TestFindsAStepOfFifteenPercent(t *testing.T) {
	const trials = 400
	random, found := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		next, at := noisyNights(random, 1, 0.03), 10+random.IntN(41)
		trend := history(60, func(i int) *results.Result {
			if i >= at {
				return night(i, "v1.37.3", next()[0]*1.15)
			}
			return night(i, "v1.37.2", next()[0])
		})
		steps := trend.Lanes[0].Series[0].Steps
		if trend.ExitStatus() == results.ExitFailed && len(steps) == 1 && max(steps[0].at-at, at-steps[0].at) <= 2 {
			found++
		}
	}
	t.Logf("found in %d of %d histories", found, trials)
	assert.GreaterOrEqual(t, found, trials*9/10)
}

func TestFlatHistoriesRarelyAlarm(t *testing.T) {
	const trials, series = 100, 30
	for _, nights := range []int{8, 20, 60} {
		for _, spread := range []float64{0.03, 0.15} {
			random, alarms := rand.New(rand.NewPCG(3, 4)), 0
			for range trials {
				next := noisyNights(random, series, spread)
				alarms += history(nights, func(i int) *results.Result { return night(i, "v1.37.2", next()...) }).ExitStatus()
			}
			t.Logf("%d nights, spread %g: %d alarms in %d histories", nights, spread, alarms, trials)
			assert.LessOrEqual(t, alarms, trials/20)
		}
	}
}

// In a shape, each character is a night: "." is the usual level, and a digit so many times 5% slower.
func TestWhichShapesAreRegressions(t *testing.T) {
	const before = "...................."
	for shape, status := range map[string]int{
		"": 0, "5": 0, "55": 0, "555": 1, "55555555.": 1, "55555555..": 0, "55555555......": 0, "..9..9...9": 0,
		"111111111111": 0, "111111111111111222222222222222": 1,
	} {
		trend := history(len(before+shape), func(i int) *results.Result {
			return night(i, "v1.37.2", 0.17*(1+0.05*float64(max(0, int((before + shape)[i])-'0'))))
		})
		assert.Equal(t, status, trend.ExitStatus(), shape)
	}
}

func TestWhichVerdictHistoriesAreRegressions(t *testing.T) {
	verdicts := map[byte]results.Verdict{'p': results.Pass, 'f': results.Fail, 'k': results.Known, 'i': results.Inconclusive}
	for shape, status := range map[string]int{
		"pppp": 0, "ffff": 0, "ppff": 0, "ppfff": 1, "ppfiff": 1, "ppkkk": 1, "ppfkf": 1, "ppfffp": 0, "kkppp": 0, "kpppkkk": 1, "pfpfpf": 0,
	} {
		trend := history(len(shape), func(i int) *results.Result {
			r := night(i, "v1.37.2")
			r.Checks[0].Verdict = verdicts[shape[i]]
			return r
		})
		assert.Equal(t, status, trend.ExitStatus(), shape)
	}
}

func TestSomeStepsAreNoRegressions(t *testing.T) {
	for name, change := range map[string]func(int, *results.Result){
		"load":     func(i int, r *results.Result) { r.Suites[0].Workload = fmt.Sprint(i >= 20) },
		"few pods": func(_ int, r *results.Result) { r.Measures[0].N = 2 },
		"ended": func(i int, r *results.Result) {
			if i >= 30 {
				r.Measures = nil
			}
		},
	} {
		trend := history(40, func(i int) *results.Result {
			r := night(i, "v1.37.2", 0.17*float64(1+i/20))
			change(i, r)
			return r
		})
		assert.Len(t, trend.Lanes[0].Series[0].Steps, 1, name)
		assert.Equal(t, results.ExitOK, trend.ExitStatus(), name)
	}
}

func TestAMatrixIsSplitByMinor(t *testing.T) {
	for _, nights := range []int{1, 20} {
		trend := history(2*nights, func(i int) *results.Result {
			return night(i/2, []string{"v1.34.3", "v1.37.2"}[i%2], []float64{0.67, 0.17}[i%2])
		})
		require.Len(t, trend.Lanes, 2)
		assert.Equal(t, "local, v1.34", trend.Lanes[0].Name)
		assert.Empty(t, trend.events())
	}
}

func TestReadNamesTheStepTheVersionAndTheGaps(t *testing.T) {
	root, out := t.TempDir(), t.TempDir()
	dir := func(night int) string { return filepath.Join(root, "nightly", fmt.Sprint("run-", night)) }
	for i := range 30 {
		r := night(i, "v1.36.8", 0.17)
		switch {
		case i == 3 || i == 4:
			continue
		case i == 7:
			r.Suites[0].Skipped, r.Measures = "no nodes", nil
		case i == 9:
			r.Incomplete = "interrupted"
		case i >= 20:
			r = night(i, "v1.37.2", 0.34)
		}
		store(t, dir(i), r)
	}
	require.NoError(t, os.Truncate(filepath.Join(dir(12), results.File), 100))
	require.NoError(t, os.Rename(filepath.Join(dir(14), results.File), filepath.Join(dir(14), "evidence.jsonl")))
	require.NoError(t, os.Symlink(dir(29), filepath.Join(root, "latest")))

	trend, err := Read(root, dir(0))
	require.NoError(t, err)
	require.NoError(t, trend.Write(out))
	page, err := os.ReadFile(filepath.Join(out, HTMLFile))
	require.NoError(t, err)
	var terminal strings.Builder
	trend.Summary(&terminal)

	for _, want := range []string{
		"1 regression confirmed", "in 26 runs", "2026-01-21 on local", "run-20", "kubelet: v1.36.8 → v1.37.2", "170 ms → 340 ms",
		"2 nights missing, from 2026-01-04", "2026-01-08: no nodes", "run-9 is incomplete", "run-12/result.json is damaged", "run-14 is not",
	} {
		assert.Contains(t, terminal.String(), want)
		assert.Contains(t, string(page), want)
	}
	assert.Contains(t, string(page), "<svg")
	assert.FileExists(t, filepath.Join(out, JSONFile))
}

func TestReadNeedsARun(t *testing.T) {
	dir := t.TempDir()
	_, err := Read(dir)
	require.ErrorContains(t, err, "no readable result.json")
	_, err = Read(filepath.Join(dir, "mistyped"))
	require.ErrorIs(t, err, os.ErrNotExist)

	store(t, dir, night(0, "v1.37.2", 0))
	trend, err := Read(dir)
	require.NoError(t, err)
	require.NoError(t, trend.Write(dir), "one run, of no length, can be drawn")
}

func BenchmarkReadAndWrite(b *testing.B) {
	for _, nights := range []int{60, 600} {
		b.Run(fmt.Sprint("nights=", nights), func(b *testing.B) {
			root, out := b.TempDir(), b.TempDir()
			next := noisyNights(rand.New(rand.NewPCG(5, 6)), 200, 0.03)
			for i := range nights {
				store(b, filepath.Join(root, fmt.Sprint(i)), night(i, "v1.37.2", next()...))
			}
			for b.Loop() {
				trend, err := Read(root)
				require.NoError(b, err)
				require.NoError(b, trend.Write(out))
				trend.Summary(io.Discard)
			}
		})
	}
}
