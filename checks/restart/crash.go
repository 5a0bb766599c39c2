package restart

import (
	"slices"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
)

func crashesRestarted(c *evidence.Case) checks.Finding {
	var parts []checks.Finding
	for _, pod := range c.Pods {
		if pod.Crash != nil {
			parts = append(parts, crashRestarted(pod).On(pod))
		}
	}
	return checks.Combine("crashes", parts)
}

func crashRestarted(pod *evidence.Pod) checks.Finding {
	// The defect needs a sidecar whose startup probe an earlier kubelet ran.
	prone := wasReady(pod.Case) && slices.ContainsFunc(pod.Containers, func(container evidence.Container) bool {
		return container.Kind == evidence.Sidecar && container.Startup != nil
	})
	until := pod.Batch.Until()
	if replaced := pod.Replaced(); replaced.Reached() {
		found := checks.Pass("a crashed container ran again within %s", checks.Seconds(replaced.At.Since(pod.Crash.Sent)))
		if prone {
			return found.Exposing(strandsCrashed)
		}
		return found
	}
	main := pod.State.Container(evidence.MainContainer)
	exited := !main.Running || len(pod.Witnessed(evidence.MainContainer, evidence.ProcessExit)) > 0
	switch {
	case !exited && pod.Crash.Error != "":
		return checks.Inconclusive("%s could not be made to crash: %s", pod.Name, pod.Crash.Error)
	case pod.Batch.Suite.Blind(until, until):
		return checks.Inconclusive("the watch was down after %s crashed: run it again", pod.Name)
	}
	found := checks.Fail("the main container of %s did not run in the %s after it crashed, expected it to be restarted",
		pod.Name, checks.Seconds(until.Since(pod.Crash.Sent)))
	if prone && main.Exited && main.Restarts == 0 && !pod.State.Ended() {
		return found.ExplainedBy(strandsCrashed)
	}
	return found
}
