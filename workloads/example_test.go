package workloads_test

import (
	"fmt"

	"github.com/startline/startline/workloads"
)

func ExampleScenario_Cases() {
	scenario := workloads.Scenario{Name: "probed", Matrix: workloads.Matrix{
		InitContainers: []int{0, 3},
		Probe:          []workloads.Probe{workloads.NoProbe, workloads.Startup},
	}}
	for _, c := range scenario.Cases() {
		fmt.Println(c.Params, c.Expected())
	}
	// Output:
	// initContainers=0,probe=none 0s
	// initContainers=0,probe=startup 10s
	// initContainers=3,probe=none 6s
	// initContainers=3,probe=startup 16s
}

func ExampleParse() {
	_, err := workloads.Parse("slow.yaml", []byte(`apiVersion: startline/v1
kind: Scenario
name: slow
timeout: 90
matrix:
  initContainer: [3]
`))
	fmt.Println(err)
	// Output:
	// slow.yaml:4: timeout: "90" has no unit: write 90s for seconds
	// slow.yaml:6: matrix: unknown field "initContainer"; did you mean initContainers?
}
