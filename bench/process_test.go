//go:build linux

package bench

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/cluster/local"
)

// buildCommand returns the startline command, with its components ready.
func buildCommand(b *testing.B) string {
	if !local.Available() {
		b.Skip("starts local clusters")
	}
	command := filepath.Join(b.TempDir(), "startline")
	measure(b, exec.CommandContext(b.Context(), "go", "build", "-o", command, "../cmd/startline"))
	measure(b, exec.CommandContext(b.Context(), command, "prepare"))
	return command
}

// cost is what one process took. Its CPU includes that of its children.
type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

// measure runs a command, which must succeed. The peak is polled, since the
// kernel's account of a child starts from its parent's.
func measure(b *testing.B, cmd *exec.Cmd) (c cost) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	began := time.Now()
	require.NoError(b, cmd.Start())
	process, err := procfs.NewProc(cmd.Process.Pid)
	require.NoError(b, err)
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for poll := time.Tick(50 * time.Millisecond); ; {
		select {
		case <-poll:
			if status, err := process.NewStatus(); err == nil {
				c.peakMiB = max(c.peakMiB, float64(status.VmHWM)/(1<<20))
			}
		case err := <-ended:
			require.NoError(b, err, "%s", &output)
			c.wall, c.cpu = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			return c
		}
	}
}
