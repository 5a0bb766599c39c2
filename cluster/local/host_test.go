//go:build linux

package local_test

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/local"
)

const holdVariable = "STARTLINE_TEST_HOLD_CLUSTER"

// TestSIGKILL runs itself again, as the run that is killed.
func TestSIGKILL(t *testing.T) {
	needsCluster(t)
	if os.Getenv(holdVariable) != "" {
		c := start(t, cluster.Options{})
		c.run(t, c.podSpec("node-1"))
		fmt.Println("running")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}

	run := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestSIGKILL$")
	run.Env = append(os.Environ(), holdVariable+"=1")
	_, err := run.StdinPipe()
	require.NoError(t, err)
	stdout, err := run.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, run.Start())
	output := bufio.NewReader(stdout)
	if line, _ := output.ReadString('\n'); line != "running\n" {
		rest, _ := io.ReadAll(output)
		t.Fatal(line, string(rest))
	}

	left := footprintOf(t, run.Process.Pid)
	cgroups := left.cgroups()
	require.NotEmpty(t, cgroups)
	require.Contains(t, left.processes(), "witness")
	for pid := range left.commands {
		if group, err := syscall.Getpgid(pid); err == nil {
			assert.NotEqual(t, syscall.Getpgrp(), group, "Ctrl-C would reach %s", left.commands[pid])
		}
	}
	require.NoError(t, local.Clean(nil))
	assert.Subset(t, left.cgroups(), cgroups, "a live run is spared")

	require.NoError(t, run.Process.Kill())
	_ = run.Wait()
	eventually(t, func(collect *assert.CollectT) { assert.Empty(collect, left.processes()) })
	require.NoError(t, local.Clean(nil))
	// Another test's Start may be the one that is removing them.
	eventually(t, func(collect *assert.CollectT) { assert.Empty(collect, left.cgroups()) })
}

// footprint is the processes that descend from one, and their cgroups.
type footprint struct {
	commands    map[int]string
	cgroupNames []string
}

var (
	statLine   = regexp.MustCompile(`^\d+ \((.*)\) (\S) (\d+)`)
	cgroupName = regexp.MustCompile(`startline-\w+`)
)

func footprintOf(t *testing.T, root int) footprint {
	t.Helper()
	stats, err := filepath.Glob("/proc/[0-9]*/stat")
	require.NoError(t, err)
	children := map[int][]int{}
	for _, path := range stats {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if _, parent, alive := stat(pid); alive {
			children[parent] = append(children[parent], pid)
		}
	}
	f := footprint{commands: map[int]string{}}
	for queue := children[root]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		f.commands[queue[0]], _, _ = stat(queue[0])
		cgroups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", queue[0]))
		f.cgroupNames = append(f.cgroupNames, cgroupName.FindString(string(cgroups)))
	}
	return f
}

func stat(pid int) (command string, parent int, alive bool) {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	match := statLine.FindStringSubmatch(string(line))
	if match == nil || match[2] == "Z" {
		return "", 0, false
	}
	parent, _ = strconv.Atoi(match[3])
	return match[1], parent, true
}

// processes names those that still run.
func (f footprint) processes() (names []string) {
	for pid, command := range f.commands {
		if now, _, alive := stat(pid); alive && now == command {
			names = append(names, command)
		}
	}
	return names
}

// cgroups lists those that still exist, and below each one that is empty,
// which the kernel would let a careless sweep remove.
func (f footprint) cgroups() (paths []string) {
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !slices.Contains(f.cgroupNames, entry.Name()) {
			return nil
		}
		burstable, _ := filepath.Glob(path + "/kubepods/burstable")
		paths = append(append(paths, path), burstable...)
		return fs.SkipDir
	})
	return paths
}

// hostState reads what a careless cluster would change.
func hostState(t *testing.T) map[string]string {
	t.Helper()
	state := map[string]string{}
	for _, path := range strings.Fields(`
		/proc/sys/vm/overcommit_memory /proc/sys/vm/panic_on_oom /proc/sys/kernel/panic /proc/sys/kernel/panic_on_oops
		/proc/sys/kernel/keys/root_maxkeys /proc/sys/kernel/keys/root_maxbytes /proc/sys/kernel/hostname
		/proc/sys/net/ipv4/ip_forward /proc/net/route /etc/hosts /etc/resolv.conf /etc/machine-id
		/etc/startline /var/lib/kubelet /var/lib/containerd /var/log/pods /run/containerd /opt/containerd /usr/libexec/kubernetes`) {
		content, err := os.ReadFile(path)
		state[path] = fmt.Sprint(string(content), err)
	}
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	state["interfaces"] = fmt.Sprint(interfaces)
	return state
}
