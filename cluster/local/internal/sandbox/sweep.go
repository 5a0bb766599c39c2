//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

var cgroupName = regexp.MustCompile(`^startline-[a-z2-7]{26,}$`)

// Sweep removes the cgroups of sandboxes whose creator has died, and returns
// their names. The kernel drops a dead process's locks, so a cgroup that can
// be locked has no owner.
func Sweep() (removed []string, err error) {
	all, err := hierarchies()
	if err != nil {
		return nil, err
	}
	// Frozen processes must be let die before any of their cgroups can go.
	if i := slices.IndexFunc(all, func(h hierarchy) bool { return h.has("freezer") }); i > 0 {
		all[0], all[i] = all[i], all[0]
	}
	var errs []error
	for _, h := range all {
		orphans, err := lockOrphans(h)
		errs = append(errs, err)
		for _, orphan := range orphans {
			thaw(orphan.Name())
			if err := errors.Join(removeTree(orphan.Name()), orphan.Close()); err != nil {
				errs = append(errs, err)
				continue
			}
			removed = append(removed, filepath.Base(orphan.Name()))
		}
	}
	slices.Sort(removed)
	return slices.Compact(removed), errors.Join(errs...)
}

func lockOrphans(h hierarchy) ([]*os.File, error) {
	var candidates []string
	walk(h.mountPoint, func(path string) error {
		if !cgroupName.MatchString(filepath.Base(path)) {
			return nil
		}
		candidates = append(candidates, path)
		return fs.SkipDir
	})
	tree, err := lock(h.mountPoint, unix.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	var orphans []*os.File
	for _, path := range candidates {
		if dir, err := lock(path, unix.LOCK_EX|unix.LOCK_NB); err == nil {
			orphans = append(orphans, dir)
		}
	}
	return orphans, nil
}

// lock opens a folder and locks it until it is closed.
func lock(path string, how int) (*os.File, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(dir.Fd()), how); err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

// thaw lets SIGKILL reach processes that the v1 freezer holds.
func thaw(root string) {
	if exists(filepath.Join(root, "freezer.state")) {
		walk(root, func(path string) error {
			_ = write(path, "freezer.state", "THAWED") // the cgroup may have gone
			return nil
		})
	}
}

// removeTree removes a cgroup and those below it. Killed processes take a
// moment to leave.
func removeTree(root string) error {
	var paths []string
	walk(root, func(path string) error {
		paths = append(paths, path)
		return nil
	})
	deadline := time.Now().Add(5 * time.Second)
	for _, path := range slices.Backward(paths) {
		err := unix.Rmdir(path)
		for errors.Is(err, unix.EBUSY) && time.Now().Before(deadline) {
			time.Sleep(2 * time.Millisecond)
			err = unix.Rmdir(path)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("removing cgroup %s: %w", path, err)
		}
	}
	return nil
}

// walk visits each cgroup from root down, but not those that vanish meanwhile.
func walk(root string, visit func(path string) error) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		return visit(path)
	})
}
