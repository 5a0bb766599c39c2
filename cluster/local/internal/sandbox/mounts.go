//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// ScratchDir is a folder of the sandbox's own. It stands in for /tmp, which
// stays the host's.
const ScratchDir = "/etc/.scratch"

// overlayEtc keeps the sandbox's changes to /etc in memory.
func overlayEtc() error {
	// The overlay holds on to its upper layer, which needs a path only for now.
	const staging = "/sys"
	if err := mount("tmpfs", staging, "tmpfs", 0, tmpfsOptions); err != nil {
		return err
	}
	if err := errors.Join(os.Mkdir(staging+"/upper", 0o755), os.Mkdir(staging+"/work", 0o755)); err != nil {
		return err
	}
	if err := mount("overlay", "/etc", "overlay", 0, "lowerdir=/etc,upperdir="+staging+"/upper,workdir="+staging+"/work"); err != nil {
		return err
	}
	return errors.Join(unix.Unmount(staging, unix.MNT_DETACH), os.Mkdir(ScratchDir, 0o755))
}

const tmpfsOptions = "mode=755,size=90%"

// mountBoot mounts what a machine mounts as it starts.
func (s *Sandbox) mountBoot() error {
	if err := errors.Join(s.cover("/run"), mount("sysfs", "/sys", "sysfs", 0, "")); err != nil {
		return err
	}
	if err := s.cgroup.mount(); err != nil {
		return err
	}
	// Volumes propagate between the sandbox's mount namespaces. The tie to the
	// host's was cut when this one was made.
	return mount("", "/", "", unix.MS_SHARED|unix.MS_REC, "")
}

// Cover hides dir under an empty folder in memory, but for the paths to keep.
func (s *Sandbox) Cover(dir string) error {
	return s.Enter(func() error { return s.cover(dir) })
}

func (s *Sandbox) cover(dir string) error {
	// The working folder goes on showing what is underneath.
	if err := unix.Chdir(dir); err != nil {
		return &fs.PathError{Op: "chdir", Path: dir, Err: err}
	}
	if err := mount("tmpfs", dir, "tmpfs", 0, tmpfsOptions); err != nil {
		return err
	}
	for _, path := range s.keep {
		below, ok := strings.CutPrefix(path, dir+"/")
		if !ok {
			continue
		}
		// All of the entry is kept, since a script may need its neighbours.
		entry, _, _ := strings.Cut(below, "/")
		if err := bind(entry, filepath.Join(dir, entry)); err != nil {
			return err
		}
	}
	return nil
}

// Bind shows source at target too, which is created if need be.
func (s *Sandbox) Bind(source, target string) error {
	return s.Enter(func() error { return bind(source, target) })
}

// WriteFiles replaces files, by absolute path. The caller must stay within the
// sandbox's own folders.
func (s *Sandbox) WriteFiles(files map[string][]byte) error {
	return s.Enter(func() error {
		for path, content := range files {
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			// A link, as /etc/resolv.conf often is, would lead to the host's file.
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			if err := os.WriteFile(path, content, 0o644); err != nil {
				return err
			}
		}
		return nil
	})
}

// Mask lays plain files over files of the kernel, so that writes to them do
// not reach it. Only a booted sandbox can do this.
func (s *Sandbox) Mask(files map[string]string) error {
	return s.Enter(func() error {
		for path, content := range files {
			if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			standIn := "/run/" + strings.ReplaceAll(path, "/", ".")
			if err := os.WriteFile(standIn, []byte(content+"\n"), 0o644); err != nil {
				return err
			}
			if err := bind(standIn, path); err != nil {
				return err
			}
		}
		return nil
	})
}

func bind(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	if _, err = os.Stat(target); errors.Is(err, fs.ErrNotExist) {
		if info.IsDir() {
			err = os.Mkdir(target, 0o755)
		} else {
			err = os.WriteFile(target, nil, 0o644)
		}
	}
	if err != nil {
		return err
	}
	return mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

func mount(source, target, fsType string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, fsType, flags, options); err != nil {
		return fmt.Errorf("mounting %s on %s: %w", source, target, err)
	}
	return nil
}
