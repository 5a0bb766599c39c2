package suites_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/internal/fixture"
	"github.com/startline/startline/reports"
	"github.com/startline/startline/results"
	"github.com/startline/startline/suites"
)

func recordings(t testing.TB) []string {
	files, err := filepath.Glob("internal/fixture/testdata/*.jsonl.gz")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for i, file := range files {
		files[i] = strings.TrimSuffix(filepath.Base(file), ".jsonl.gz")
	}
	return files
}

// judged judges a run, if it can be read, and checks that no check broke on it.
func judged(t *testing.T, text []byte) *results.Result {
	run, err := evidence.Read(bytes.NewReader(text))
	if err != nil {
		return nil
	}
	result, err := suites.Judge(run, "")
	if err != nil {
		return nil
	}
	for _, check := range result.Checks {
		assert.NotContains(t, check.Message, "panicked", check.ID)
	}
	reports.Summary(io.Discard, result, true)
	return result
}

func TestARunThatIsCutAnywhereNeverPassesOrFailsAnew(t *testing.T) {
	for _, name := range recordings(t) {
		t.Run(name, func(t *testing.T) {
			text, err := io.ReadAll(fixture.Open(t, name))
			require.NoError(t, err)
			whole := judged(t, text)
			require.NotNil(t, whole)
			const cuts = 12
			for cut := 1; cut < cuts; cut++ {
				result := judged(t, text[:len(text)*cut/cuts])
				require.NotNil(t, result)
				assert.NotEqual(t, results.ExitOK, result.ExitStatus())
				for _, check := range result.Checks {
					assert.False(t, check.Verdict == results.Fail && whole.Count(results.Fail) == 0, "cut %d: %s: %s", cut, check.ID, check.Message)
				}
			}
		})
	}
}

// FuzzEvidence replaces one line of a recording, since the fuzzer would seldom
// get past the header by itself.
func FuzzEvidence(f *testing.F) {
	var files [][][]byte
	for i, name := range recordings(f) {
		text, err := io.ReadAll(fixture.Open(f, name))
		require.NoError(f, err)
		lines := bytes.SplitAfter(text, []byte("\n"))
		if len(text) > 1<<20 {
			lines = lines[:200]
		}
		files = append(files, lines)
		seen := map[string]bool{}
		for number, line := range lines {
			// One seed for each kind of record: the key after the time and the suite.
			if keys := bytes.SplitN(line, []byte(`"`), 7); len(keys) == 7 && !seen[string(keys[5])] {
				seen[string(keys[5])] = true
				f.Add(uint(i), uint(number), line)
			}
		}
	}
	f.Fuzz(func(t *testing.T, file, number uint, line []byte) {
		lines := files[file%uint(len(files))]
		at := number % uint(len(lines))
		judged(t, bytes.Join([][]byte{bytes.Join(lines[:at], nil), line, bytes.Join(lines[at+1:], nil)}, nil))
	})
}

// BenchmarkCheck does what `startline check` does, on a recorded batch repeated
// to the size of the largest cluster that Kubernetes supports.
func BenchmarkCheck(b *testing.B) {
	for _, pods := range []int{15_000, 150_000} {
		b.Run(fmt.Sprint("pods=", pods), func(b *testing.B) {
			dir := b.TempDir()
			repeatBatch(b, dir, pods)
			for b.Loop() {
				run, err := evidence.Load(dir)
				require.NoError(b, err)
				result, err := suites.Judge(run, "")
				require.NoError(b, err)
				require.Len(b, result.Pods, pods)
				require.NoError(b, reports.Write(dir, result))
			}
		})
	}
}

func repeatBatch(t testing.TB, dir string, pods int) {
	text, err := io.ReadAll(fixture.Open(t, "slo-v1.37.2"))
	require.NoError(t, err)
	lineOf := func(key string) int { return bytes.LastIndexByte(text[:bytes.Index(text, []byte(key))], '\n') + 1 }
	from, to := lineOf(`"batch":`), lineOf(`"suiteEnd":`)
	file, err := os.Create(filepath.Join(dir, evidence.FileName))
	require.NoError(t, err)
	defer file.Close()
	parts := func(yield func([]byte) bool) {
		yield(text[:from])
		for i := range pods / bytes.Count(text, []byte(`"create":`)) {
			yield(bytes.ReplaceAll(text[from:to], []byte(`"slo-`), fmt.Appendf(nil, `"slo-%d-`, i)))
		}
		yield(text[to:])
	}
	for part := range parts {
		_, err := file.Write(part)
		require.NoError(t, err)
	}
}
