package workloads

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ids(cases []Case) []string {
	var all []string
	for _, c := range cases {
		all = append(all, c.Params.String())
	}
	return all
}

func TestEveryDimensionIsInCase(t *testing.T) {
	dimensions := fieldsOf(reflect.TypeFor[Matrix]()).names
	assert.ElementsMatch(t, append([]string{"params"}, dimensions...), fieldsOf(reflect.TypeFor[Case]()).names)
	for _, name := range dimensions {
		listed := reflect.TypeFor[Matrix]().FieldByIndex(fieldsOf(reflect.TypeFor[Matrix]()).index[name])
		single, ok := reflect.TypeFor[Case]().FieldByName(listed.Name)
		require.True(t, ok, name)
		assert.Equal(t, listed.Type.Elem(), single.Type, name)
		if needs := listed.Tag.Get("needs"); needs != "" {
			assert.Contains(t, prerequisites, needs)
		}
	}
}

func TestCases(t *testing.T) {
	crossed := Matrix{InitContainers: []int{0, 1, 1}, Probe: []Probe{Startup, Liveness}}
	assert.Equal(t, []string{
		"initContainers=0,probe=startup", "initContainers=0,probe=liveness",
		"initContainers=1,probe=startup", "initContainers=1,probe=liveness", "imageSize=10Mi",
	}, ids(Scenario{Matrix: crossed, Include: []Matrix{crossed, {ImageSize: []Bytes{10 * MiB}}}}.Cases()))

	assert.Equal(t, []Case{{Params: Params{}, Containers: 1}}, Scenario{}.Cases())
	sidecar := Matrix{Sidecars: []int{1}}
	assert.Equal(t, []string{"sidecars=1"}, ids(Scenario{Include: []Matrix{sidecar}}.Cases()))
	assert.Equal(t, []string{"", "sidecars=1"}, ids(Scenario{Include: []Matrix{{}, sidecar}}.Cases()))
}

func TestDefaultsAreFilledWhereTheyApply(t *testing.T) {
	assert.Equal(t, Case{
		Containers: 1, InitContainers: 2, InitRuntime: second,
		ImageSize: MiB, InitImageSize: 20 * MiB, ImageCache: Cold, PullBandwidth: 10 * MiB,
		Probe: Startup, ProbeHandler: HTTP, ProbePeriod: 10 * second, ProbeTimeout: second, ProbeFailureThreshold: 3,
		KubeletRestart: Kill, RestartWhen: WhenReady,
	}, Case{InitContainers: 2, ImageSize: MiB, InitImageSize: 20 * MiB, Probe: Startup, KubeletRestart: Kill}.withDefaults())

	assert.Equal(t, 50*MiB, Case{ImageSize: 1024 * MiB}.withDefaults().PullBandwidth)

	assert.Equal(t, Case{Containers: 1, Probe: NoProbe, KubeletRestart: NoRestart}, Case{
		InitRuntime: second, InitImageSize: MiB, PullFailures: 1, Probe: NoProbe, ProbePeriod: second,
		KubeletRestart: NoRestart, RestartWhen: WhenPulling,
	}.withDefaults())
}
