//go:build linux

package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	// systemCgroup holds the sandbox's own processes: under cgroup v2, a
	// cgroup that has children cannot.
	systemCgroup = "system"
)

// hierarchy is one tree of cgroups. Version 2 has one; version 1 has several.
type hierarchy struct {
	// controllers is the mount option of a v1 tree, such as "cpu,cpuacct".
	controllers string
	mountPoint  string
	// parent is where sandboxes go.
	parent string
}

func (h hierarchy) has(controller string) bool {
	return slices.Contains(strings.Split(h.controllers, ","), controller)
}

// CgroupV2 says whether the machine runs on cgroup v2 alone.
func CgroupV2() bool {
	var stat unix.Statfs_t
	return unix.Statfs(cgroupMount, &stat) == nil && stat.Type == unix.CGROUP2_SUPER_MAGIC
}

// hierarchies finds the machine's trees. Under v1, sandboxes go below the
// caller's cgroup and share its limits. Under v2 that cgroup has processes, so
// it cannot hand controllers down, and sandboxes go below the root.
func hierarchies() ([]hierarchy, error) {
	if CgroupV2() {
		return []hierarchy{{mountPoint: cgroupMount, parent: cgroupMount}}, nil
	}
	own, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	var found []hierarchy
	for line := range strings.Lines(string(own)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		h := hierarchy{controllers: fields[1], mountPoint: filepath.Join(cgroupMount, strings.TrimPrefix(fields[1], "name="))}
		if h.controllers == "" || !exists(h.mountPoint) {
			continue
		}
		// In a container, the caller's cgroup may be all that is mounted.
		if h.parent = filepath.Join(h.mountPoint, fields[2]); !exists(h.parent) {
			h.parent = h.mountPoint
		}
		found = append(found, h)
	}
	if len(found) == 0 {
		return nil, errors.New("no cgroups are mounted at " + cgroupMount)
	}
	return found, nil
}

// cgroup is a sandbox's cgroup: a folder in each hierarchy.
type cgroup struct {
	v2          bool
	hierarchies []hierarchy
	// dirs are open and locked, which tells Sweep that their owner lives.
	dirs []*os.File
}

func newCgroup() (*cgroup, error) {
	all, err := hierarchies()
	if err != nil {
		return nil, err
	}
	c := &cgroup{v2: CgroupV2(), hierarchies: all}
	name := "startline-" + strings.ToLower(rand.Text())
	for _, h := range all {
		if err := c.create(h, filepath.Join(h.parent, name)); err != nil {
			return nil, errors.Join(fmt.Errorf("cannot create a cgroup: %w", err), c.remove())
		}
	}
	return c, nil
}

func (c *cgroup) create(h hierarchy, path string) error {
	if c.v2 {
		if err := enableControllers(h.parent); err != nil {
			return fmt.Errorf("%w (in a container, first move its processes to a child of its root cgroup)", err)
		}
	}
	// Until the new folder is locked, the lock on the tree keeps Sweep away.
	tree, err := lock(h.mountPoint, unix.LOCK_SH)
	if err != nil {
		return err
	}
	defer tree.Close()
	if err := mkdirCgroup(h, path); err != nil {
		return err
	}
	dir, err := lock(path, unix.LOCK_EX)
	if err != nil {
		return err
	}
	c.dirs = append(c.dirs, dir)

	// By default a whole machine would weigh as much as one busy thread beside it.
	switch {
	case c.v2:
		err = write(path, "cpu.weight", strconv.Itoa(min(100*runtime.NumCPU(), 10_000)))
	case h.has("cpu"):
		err = write(path, "cpu.shares", strconv.Itoa(1024*runtime.NumCPU()))
	}
	return errors.Join(err, mkdirCgroup(h, filepath.Join(path, systemCgroup)))
}

func mkdirCgroup(h hierarchy, path string) error {
	if err := os.Mkdir(path, 0o755); err != nil || !h.has("cpuset") {
		return err
	}
	// A new v1 cpuset has no CPU and no memory, and takes no process.
	for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
		value, err := os.ReadFile(filepath.Join(path, "..", file))
		if err != nil {
			return err
		}
		if err := write(path, file, string(value)); err != nil {
			return err
		}
	}
	return nil
}

// enableControllers hands down from a v2 cgroup those that a kubelet uses.
func enableControllers(path string) error {
	available, err := os.ReadFile(filepath.Join(path, "cgroup.controllers"))
	if err != nil {
		return err
	}
	var change string
	for _, controller := range strings.Fields(string(available)) {
		if slices.Contains([]string{"cpu", "cpuset", "hugetlb", "io", "memory", "pids"}, controller) {
			change += " +" + controller
		}
	}
	return write(path, "cgroup.subtree_control", change)
}

// delegate lets the sandbox make cgroups with limits. Its root must be empty.
func (c *cgroup) delegate() error {
	if !c.v2 {
		return nil
	}
	return enableControllers(c.dirs[0].Name())
}

// add moves a process to a cgroup below c.
func (c *cgroup) add(pid int, below string) error {
	for _, dir := range c.dirs {
		if err := write(filepath.Join(dir.Name(), below), "cgroup.procs", strconv.Itoa(pid)); err != nil {
			return err
		}
	}
	return nil
}

// mount shows c as the root of all cgroups. It runs in the sandbox.
func (c *cgroup) mount() error {
	if c.v2 {
		return mount("cgroup2", cgroupMount, "cgroup2", 0, "")
	}
	if err := mount("tmpfs", cgroupMount, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	for _, h := range c.hierarchies {
		if err := errors.Join(os.Mkdir(h.mountPoint, 0o755), mount("cgroup", h.mountPoint, "cgroup", 0, h.controllers)); err != nil {
			return err
		}
		if controllers := strings.Split(h.controllers, ","); len(controllers) > 1 {
			for _, controller := range controllers {
				if err := os.Symlink(h.controllers, filepath.Join(cgroupMount, controller)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c *cgroup) thaw() {
	for _, dir := range c.dirs {
		thaw(dir.Name())
	}
}

func (c *cgroup) remove() error {
	var errs []error
	for _, dir := range c.dirs {
		errs = append(errs, removeTree(dir.Name()), dir.Close())
	}
	return errors.Join(errs...)
}

func write(dir, file, value string) error {
	return os.WriteFile(filepath.Join(dir, file), []byte(value), 0o644)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
