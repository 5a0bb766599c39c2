//go:build linux

package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Sandbox is a set of namespaces.
type Sandbox struct {
	first    *exec.Cmd
	lifeline io.WriteCloser
	cgroup   *cgroup // nil unless booted
	keep     []string
	env      []string

	mu         sync.RWMutex
	namespaces map[string]*os.File // nil once closed
}

// The namespaces, by their names in /proc/PID/ns.
var (
	allNamespaces = []string{"net", "uts", "ipc", "pid", "cgroup", "mnt"}
	netNamespace  = []string{"net"}
)

// The first process stops at each `read`, to be moved between cgroups. While
// it waits for cat, the shell also reaps the orphans of the namespace.
const (
	unshareScript = `read _ && exec unshare --mount-proc "$@"`
	holdScript    = `echo ready && read _ && cat; exit`
)

// New returns a sandbox with a network, a host name and an /etc of its own. It
// sees the rest of the host's files, and the paths in keep even in a folder
// that is covered later. Its processes search pathList.
func New(hostname, pathList string, keep []string) (*Sandbox, error) {
	s := &Sandbox{keep: keep, env: []string{"PATH=" + pathList, "HOME=" + ScratchDir, "TMPDIR=" + ScratchDir}}
	if err := s.open((*exec.Cmd).Start, "--net", "--uts", "--ipc"); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if err := s.Enter(func() error { return errors.Join(unix.Sethostname([]byte(hostname)), overlayEtc()) }); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Boot returns a sandbox that shares the network and the files of s, and has
// its own processes, mounts, cgroups and /run. Closing it is a power cut.
func (s *Sandbox) Boot() (*Sandbox, error) {
	cgroup, err := newCgroup()
	if err != nil {
		return nil, err
	}
	boot := &Sandbox{cgroup: cgroup, keep: s.keep, env: s.env}
	start := func(cmd *exec.Cmd) error { return s.enter([]string{"net", "uts", "mnt"}, cmd.Start) }
	if err := boot.open(start, "--ipc", "--cgroup"); err != nil {
		return nil, errors.Join(err, boot.Close())
	}
	if err := boot.Enter(boot.mountBoot); err != nil {
		return nil, errors.Join(err, boot.Close())
	}
	return boot, nil
}

// open starts the first process, which makes the namespaces.
func (s *Sandbox) open(start func(*exec.Cmd) error, unshareFlags ...string) error {
	cmd := exec.Command("/bin/sh", "-c", unshareScript, "sh")
	cmd.Args = append(append(cmd.Args, unshareFlags...), "/bin/sh", "-c", holdScript)
	cmd.Env, cmd.Dir = s.env, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID, Setsid: true}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := start(cmd); err != nil {
		return fmt.Errorf("cannot create namespaces (it takes root; in a container, --privileged): %w", err)
	}
	s.first, s.lifeline = cmd, lifeline
	pid := cmd.Process.Pid

	// A cgroup namespace is rooted where its creator is.
	if s.cgroup != nil {
		if err := s.cgroup.add(pid, "."); err != nil {
			return err
		}
	}
	fmt.Fprintln(lifeline)
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
		return fmt.Errorf("cannot create namespaces: %s", strings.TrimSpace(line))
	}
	if s.cgroup != nil {
		if err := errors.Join(s.cgroup.add(pid, systemCgroup), s.cgroup.delegate()); err != nil {
			return err
		}
	}
	fmt.Fprintln(lifeline)

	s.namespaces = map[string]*os.File{}
	for _, name := range allNamespaces {
		if s.namespaces[name], err = os.Open(fmt.Sprintf("/proc/%d/ns/%s", pid, name)); err != nil {
			return err
		}
	}
	return nil
}

// Close kills every process of the sandbox, and returns once they are gone.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.first != nil {
		s.lifeline.Close()
		_ = s.first.Process.Kill()
		if s.cgroup != nil {
			s.cgroup.thaw()
		}
		_ = s.first.Wait()
	}
	for _, namespace := range s.namespaces {
		namespace.Close()
	}
	var err error
	if s.cgroup != nil {
		err = s.cgroup.remove()
	}
	s.first, s.namespaces, s.cgroup = nil, nil, nil
	return err
}

// Enter calls do on a thread that sees the sandbox's files and network.
// Goroutines that it starts see the host's.
func (s *Sandbox) Enter(do func() error) error { return s.enter(allNamespaces, do) }

func (s *Sandbox) enter(namespaces []string, do func() error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.namespaces == nil {
		return errors.New("the cluster is closed")
	}
	return onSpareThread(func() error {
		// A thread that shares its root folder may not change mount namespace.
		if err := unix.Unshare(unix.CLONE_FS); err != nil {
			return err
		}
		for _, name := range namespaces {
			if err := unix.Setns(int(s.namespaces[name].Fd()), 0); err != nil {
				return fmt.Errorf("entering the %s namespace: %w", name, err)
			}
		}
		return do()
	})
}

// onSpareThread calls do on a thread that ends with it, so no other goroutine
// inherits what it changed.
func onSpareThread(do func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			done <- do()
			return
		}
		// The main thread cannot end, and /proc/self describes it. Holding it
		// forces the next goroutine onto another.
		defer runtime.UnlockOSThread()
		done <- onSpareThread(do)
	}()
	return <-done
}

// Start starts cmd in the sandbox. Its Path must be absolute, its Env is added
// to the sandbox's, and it gets a session of its own, so that a terminal's
// Ctrl-C reaches only the caller.
func (s *Sandbox) Start(cmd *exec.Cmd) error {
	// A shell holds the program back until it is in its cgroup.
	gate, release, err := os.Pipe()
	if err != nil {
		return err
	}
	defer gate.Close()
	defer release.Close()
	cmd.Args = append([]string{"sh", "-c", `read _ <&3 && exec "$@" 3<&-`, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path, cmd.Dir = "/bin/sh", "/"
	cmd.Env = append(cmd.Env, s.env...)
	cmd.ExtraFiles = []*os.File{gate}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return s.Enter(func() error {
		if err := cmd.Start(); err != nil {
			return err
		}
		if s.cgroup != nil {
			onHost := func() error { return s.cgroup.add(cmd.Process.Pid, systemCgroup) }
			if err := onSpareThread(onHost); err != nil {
				release.Close()
				return errors.Join(err, cmd.Wait())
			}
		}
		fmt.Fprintln(release)
		return nil
	})
}
