package reports_test

import (
	"os"

	"github.com/startline/startline/reports"
	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

func ExampleSummary() {
	reports.Summary(os.Stdout, &results.Result{
		Seconds: 42,
		Checks: []results.Check{{
			ID:       "sli.init-excluded",
			Subject:  results.Subject{Suite: "sli", Case: workloads.Params{"initContainers": "3"}},
			Verdict:  results.Fail,
			Message:  "kubelet reported 8.55 s, expected 2.54 s ±0.10",
			Evidence: "evidence.jsonl: pod sli-3",
		}},
	}, false)
	// Output:
	// Failed (1)
	//   sli.init-excluded [initContainers=3]
	//       kubelet reported 8.55 s, expected 2.54 s ±0.10
	//       evidence: evidence.jsonl: pod sli-3
	//
	// FAIL: 1 fail in 42.0 s
}
