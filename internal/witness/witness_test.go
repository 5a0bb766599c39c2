package witness

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLinesAreReadAsWritten(t *testing.T) {
	for _, line := range []Line{
		{At: 1798916343000000001, Event: Start, OK: true},
		{At: 2, Event: Exit},
		{At: 3, Event: Probe, Probe: "liveness", OK: true},
	} {
		text := line.String()
		parsed, ok := ParseLine([]byte(text + "\r\n"))
		assert.True(t, ok, text)
		assert.Equal(t, line, parsed)
		for cut := range len(text) {
			_, ok := ParseLine([]byte(text[:cut]))
			assert.False(t, ok, text[:cut])
		}
	}
}

func TestOtherLinesAreRefused(t *testing.T) {
	for _, text := range []string{
		"witness: unknown command", "server 1 start true", "witness soon start true", "witness 1 rest true",
		"witness 1 probe true", "witness 1 probe hunger true", "witness 1 start startup true",
	} {
		_, ok := ParseLine([]byte(text))
		assert.False(t, ok, text)
	}
}

func TestBinaryNeedsGoOnlyWithoutARelease(t *testing.T) {
	t.Setenv("STARTLINE_CACHE", t.TempDir())
	t.Setenv("PATH", "")
	_, err := Binary(t.Context(), "riscv64")
	require.ErrorContains(t, err, "install Go")

	self, err := os.Executable()
	require.NoError(t, err)
	shipped := filepath.Join(filepath.Dir(self), "witness-linux-riscv64")
	require.NoError(t, os.WriteFile(shipped, nil, 0o755))
	defer os.Remove(shipped)
	found, err := Binary(t.Context(), "riscv64")
	require.NoError(t, err)
	assert.Equal(t, filepath.Base(shipped), filepath.Base(found))
}

func TestFailedBuildLeavesNoBinary(t *testing.T) {
	t.Setenv("STARTLINE_CACHE", t.TempDir())
	_, err := Binary(t.Context(), "abacus")
	require.ErrorContains(t, err, "abacus")
	dir, err := cacheDir()
	require.NoError(t, err)
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

// program runs the real binary. Its probes need a pod's network, so they are
// tested against a kubelet, in package kind and by the suite "probes".
func program(t *testing.T, args ...string) *exec.Cmd {
	if runtime.GOOS != "linux" {
		t.Skip("the witness is a Linux program")
	}
	binary, err := Binary(t.Context(), runtime.GOARCH)
	require.NoError(t, err)
	return exec.CommandContext(t.Context(), binary, args...)
}

func TestProgramRunsForItsTime(t *testing.T) {
	for _, lifetime := range []time.Duration{0, 50 * time.Millisecond} {
		out, err := program(t, "-run="+lifetime.String()).Output()
		require.NoError(t, err)
		first, last, _ := bytes.Cut(out, []byte("\n"))
		start, _ := ParseLine(first)
		exit, _ := ParseLine(last)
		assert.Equal(t, Start, start.Event)
		assert.Equal(t, Line{At: exit.At, Event: Exit, OK: true}, exit)
		assert.GreaterOrEqual(t, time.Duration(exit.At-start.At), lifetime)
	}
}

func TestProgramIdlesUntilTerminated(t *testing.T) {
	cmd := program(t)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := bufio.NewScanner(stdout)
	require.True(t, lines.Scan())
	signalled := time.Now()
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.True(t, lines.Scan())
	exit, _ := ParseLine(lines.Bytes())
	assert.Equal(t, Exit, exit.Event)
	assert.GreaterOrEqual(t, exit.At, signalled.UnixNano())
	assert.NoError(t, cmd.Wait())
}

func TestProgramRefusesBadArguments(t *testing.T) {
	for arg, want := range map[string]string{"-startup=smoke": "want http, tcp", "dance": "unknown command", "-run=2": "invalid value"} {
		out, err := program(t, arg).CombinedOutput()
		assert.Error(t, err, arg)
		assert.Contains(t, string(out), want)
	}
}
