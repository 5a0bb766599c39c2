package workloads

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

const preamble = "apiVersion: startline/v1\nkind: Scenario\nname: test\n"

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func mustParse(t *testing.T, text string) []Scenario {
	t.Helper()
	scenarios, err := Parse("f.yaml", []byte(text))
	require.NoError(t, err)
	return scenarios
}

func parseError(t *testing.T, text string) string {
	t.Helper()
	scenarios, err := Parse("f.yaml", []byte(text))
	require.Error(t, err)
	assert.Nil(t, scenarios)
	return err.Error()
}

func TestLoadScenario(t *testing.T) {
	scenarios, err := Load("testdata/scenario.yaml")
	require.NoError(t, err)
	require.Len(t, scenarios, 1)
	s := scenarios[0]
	assert.Equal(t, []any{"slow-init", 4, 2.5, 100}, []any{s.Name, s.Pods, s.Rate, s.Resident})

	var order []string
	for _, c := range s.Cases() {
		order = append(order, fmt.Sprint(c.KubeletRestart, "/", c.InitContainers, "/", s.Thresholds[1].Selects(c)))
	}
	assert.Equal(t, []string{"none/0/false", "none/3/true", "graceful/0/false", "graceful/3/true", "/0/false"}, order)
	assert.Equal(t, Threshold{
		Measure: MeasureFirstProbe, Quantile: 0.9, Max: 90 * second, Where: Params{"probePeriod": "1m0s", "initContainers": "3"},
	}, s.Thresholds[1])
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := readFile(t, "testdata/scenario.yaml")
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+clean)))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"BOM":             "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          string(wide),
		"upper case":      strings.ToUpper(clean),
		"lower case":      strings.ToLower(clean),
		"blank lines":     strings.ReplaceAll(clean, "\n", " \n\n"),
		"empty documents": "---\n# nothing\n---\n" + clean + "---\n",
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, mustParse(t, clean), mustParse(t, text)) })
	}
}

func TestScenarioSurvivesJSON(t *testing.T) {
	s := mustParse(t, readFile(t, "testdata/scenario.yaml"))[0]
	data, err := json.MarshalIndent(s, "", "\t")
	require.NoError(t, err)
	again := mustParse(t, string(data))[0]
	assert.ElementsMatch(t, s.Cases(), again.Cases())
	assert.Equal(t, s.Thresholds, again.Thresholds)
}

func TestMergeKeys(t *testing.T) {
	s := mustParse(t, preamble+"matrix: &base {probe: startup, sidecars: 1}\ninclude: [{sidecars: 2, <<: *base}]")[0]
	assert.Equal(t, []string{"probe=startup,sidecars=1", "probe=startup,sidecars=2"}, ids(s.Cases()))
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	assert.Equal(t, `f.yaml:4: unknown field "pod"; did you mean pods?
f.yaml:6: matrix.probe[1]: unknown value "readyness"; did you mean readiness?
f.yaml:9: matrix.probePeriod[1]: "10" has no unit: write 10s for seconds
f.yaml:11: thresholds[0]: matches nothing: pull is measured only with an imageSize that is not cached`,
		parseError(t, preamble+`pod: 3
matrix:
  probe: [startup, readyness]
  probePeriod:
    - 5s
    - 10
thresholds:
  - {measure: pull, quantile: 0.5, max: 5s}`))
}

func TestProblems(t *testing.T) {
	const ten = "[1,2,3,4,5,6,7,8,9,10]"
	for text, want := range map[string]string{
		"pods: 0":                            "4: pods: 0 is out of range: want 1 to 500000",
		"pods: 2.5":                          `"2.5" is not a whole number`,
		"pods: [1, 2]":                       "pods: want a single value",
		"pods:":                              "pods: has no value",
		"pods: 1\nPods: 2":                   "5: pods: is given twice",
		"rate: NaN":                          "rate: NaN is out of range",
		"rate: fast":                         "is not a number",
		"timeout: soon":                      "is not a duration",
		"order: random":                      "want one of interleaved, sequential",
		"restarts: 2":                        "restarts: has no effect without kubeletRestart",
		"probe: startup":                     "it belongs under matrix",
		"matrix: [a]":                        "matrix: want a mapping",
		"matrix: {<<: 5}":                    `unknown field "<<"`,
		"matrix: {probe: []}":                "matrix.probe: has no value",
		"matrix: {containers: 0}":            "0 is out of range",
		"matrix: {priority: [1,000]}":        "is ambiguous",
		"matrix: {priority: 2000000000}":     "want -1000000000 to 1000000000",
		"matrix: {priority: 5000000000}":     "is out of range",
		"matrix: {imageSize: 10}":            "has no unit: write 10Mi",
		"matrix: {imageSize: 10m}":           "is not a size",
		"matrix: {imageSize: 1e999999999}":   "is not a size",
		"matrix: {imageSize: 99999999999Gi}": "is out of range",
		"matrix: {probePeriod: 5s}":          "matrix.probePeriod: has no effect without probe",

		"matrix: {probe: startup, probePeriod: 500ms}":            "500ms is out of range",
		"matrix: {probe: startup, probePeriod: 1500ms}":           "is not a multiple of 1s",
		"matrix: {probe: startup, probeHandler: tcp, warmUp: 1s}": "use another probeHandler",
		"matrix: {probe: [readiness, liveness], warmUp: 20s}":     `could kill the container first`,
		"matrix: {runtime: 1s, probe: readiness}":                 "a pod that exits can have no probe",
		"restartAge: 1s": "has no effect without kubeletRestart",
		"matrix: {kubeletRestart: kill, restartWhen: pulling}":                                 "pulling needs an imageSize",
		"matrix: {kubeletRestart: kill, restartWhen: initializing}":                            "initializing needs initContainers",
		"include: [{imageSize: 1Mi, imageCache: cached, pullFailures: 1}]":                     "include[0].pullFailures: a cached image",
		"pods: 300000\nmatrix: {sidecars: [0, 1]}":                                             "past the limit of 500000 pods",
		"matrix: {sidecars: &n " + ten + ", containers: *n, initContainers: *n, priority: *n}": "has 10000 cases; the limit is 1000",

		"thresholds: [{measure: sli, quantile: 99, max: 5s}]":                             "quantile: 99 is out of range",
		"thresholds: [{name: a b, measure: sli, quantile: 0.5, max: 5s}]":                 "thresholds[0].name: want lower-case",
		"thresholds: [{measure: sli, quantile: 0.5}]":                                     "4: thresholds[0].max: 0s is out of range",
		"thresholds: [{measure: start-up, quantile: 0.5, max: 5s}]":                       "did you mean startup?",
		"thresholds: [{measure: gate-removal, quantile: 0.5, max: 5s}]":                   "only by the gates suite",
		"thresholds: [{measure: sli, quantile: 0.5, max: 5s, where: {sidecars: 1}}]":      `no case names "sidecars=1"`,
		"thresholds: [{measure: sli, quantile: 0.5, max: 5s, where: {sidecars: [0, 1]}}]": "want one value for each dimension",

		"---\n" + preamble:    "7: name: an earlier scenario has the same name",
		"matrix:\n\tprobe: x": "5: is not valid YAML",
	} {
		t.Run(text, func(t *testing.T) {
			message := parseError(t, preamble+text)
			assert.Contains(t, message, want)
			assert.NotContains(t, message, "\n", "one fault is one problem")
		})
	}
}

func TestFilesThatAreNoScenario(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "f.yaml: holds no pod",
		"pods: 5":                         "f.yaml:1: want an apiVersion and a kind",
		"{apiVersion: v1, kind: Service}": "holds no pod",
		"{apiVersion: startline/v2, kind: Scenario, name: a}":   "apiVersion: want startline/v1",
		"{apiVersion: startline/v1, kind: Scenarios, name: a}":  "kind: want Scenario",
		"{apiVersion: startline/v1, kind: Scenario}":            "name: want up to 63",
		"{apiVersion: startline/v1, kind: Scenario, name: ../}": "name: want up to 63",
	} {
		assert.Contains(t, parseError(t, text), want)
	}
}

func TestLimits(t *testing.T) {
	mustParse(t, preamble+"pods: 150000")

	assert.Contains(t, parseError(t, preamble+"matrix: {probe: ["+strings.Repeat("x,", 500)+"]}"), "stopped after 100 problems")

	assert.Contains(t, parseError(t, preamble+"include: ["+strings.Repeat("{},", 1001)+"]"), "include: has 1001 items")

	bomb := "a0: &a0 [x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	assert.Contains(t, parseError(t, bomb), "with its aliases expanded")
	assert.Contains(t, parseError(t, "&self [*self]"), "with its aliases expanded")

	pod := "---\n{apiVersion: v1, kind: Pod, spec: {containers: [{name: a, image: a}]}}\n"
	assert.Len(t, mustParse(t, strings.Repeat(pod, MaxScenarios)), MaxScenarios)
	assert.Contains(t, parseError(t, strings.Repeat(pod, MaxScenarios+1)), "more than 100 scenarios")

	huge := filepath.Join(t.TempDir(), "huge.yaml")
	require.NoError(t, os.WriteFile(huge, nil, 0o600))
	require.NoError(t, os.Truncate(huge, 1<<32))
	_, err := Load(huge)
	assert.ErrorContains(t, err, "larger than the limit of 4Mi")
}

func TestValidate(t *testing.T) {
	assert.NoError(t, Scenario{Name: "plain"}.Validate())

	err := Scenario{Name: "own", Burst: -1, Template: &corev1.PodTemplateSpec{}, Matrix: Matrix{Sidecars: []int{1}}}.Validate()
	assert.EqualError(t, err, "burst: -1 is out of range: want 1 to 500000\n"+
		"matrix.sidecars: does not apply to a Template; only priority, schedulingGate, kubeletRestart do")
	var first Problem
	require.ErrorAs(t, err, &first)
	assert.Equal(t, "burst", first.Field)
}

// FuzzParse wants problems that name the file, or scenarios that can be run.
func FuzzParse(f *testing.F) {
	seeds, err := filepath.Glob("testdata/*.yaml")
	require.NoError(f, err)
	for _, seed := range seeds {
		f.Add([]byte(readFile(f, seed)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		scenarios, err := Parse("f.yaml", data)
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "f.yaml:"), err)
			return
		}
		require.NotEmpty(t, scenarios)
		for _, s := range scenarios {
			require.NoError(t, s.Validate())
			require.Positive(t, s.Expected(1))
			for _, c := range s.Cases() {
				require.NotEmpty(t, s.Pod(c, PodOptions{}).Spec.Containers)
			}
		}
	})
}
