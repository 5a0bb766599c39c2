//go:build linux

package bench

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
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
	began   time.Time
	cpu     time.Duration
	peakMiB float64
	// polls follow the process's own CPU as it ran.
	polls []poll
}

type poll struct {
	at  time.Time
	cpu float64
}

// cpuBy returns the seconds of CPU that the process had used at a time.
func (c cost) cpuBy(at time.Time) float64 {
	i, _ := slices.BinarySearchFunc(c.polls, at, func(p poll, at time.Time) int { return p.at.Compare(at) })
	return c.polls[min(i, len(c.polls)-1)].cpu
}

// measure runs a command, which must succeed or exit with an excused status. The peak
// is polled, since the kernel's account of a child starts from its parent's.
func measure(b *testing.B, cmd *exec.Cmd, excused ...int) (c cost) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	c.began = time.Now()
	require.NoError(b, cmd.Start())
	process, err := procfs.NewProc(cmd.Process.Pid)
	require.NoError(b, err)
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for ticks := time.Tick(50 * time.Millisecond); ; {
		select {
		case now := <-ticks:
			if stat, err := process.Stat(); err == nil {
				c.polls = append(c.polls, poll{now, stat.CPUTime()})
			}
			if status, err := process.NewStatus(); err == nil {
				c.peakMiB = max(c.peakMiB, float64(status.VmHWM)/(1<<20))
			}
		case err := <-ended:
			if !slices.Contains(excused, cmd.ProcessState.ExitCode()) {
				require.NoError(b, err, "%s", &output)
			}
			c.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			return c
		}
	}
}
