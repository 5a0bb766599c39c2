//go:build linux

package bench

import (
	"os/exec"
	"testing"
)

// BenchmarkVerdict times a run from no cluster until its reports are written and all is gone.
func BenchmarkVerdict(b *testing.B) {
	command := buildCommand(b)
	for _, run := range []struct {
		name string
		args []string
	}{
		{"100-pods-in-20s", []string{"slo", "--slo-pods=100", "--slo-rate=5"}},
		{"quick-profile", nil},
		{"p99", []string{"slo", "--profile=full"}},
	} {
		b.Run(run.name, func(b *testing.B) {
			for b.Loop() {
				measure(b, exec.CommandContext(b.Context(), command, append([]string{"run", "--out", b.TempDir()}, run.args...)...))
			}
		})
	}
}
