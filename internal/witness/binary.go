package witness

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed protocol.go program/*.go agent/server.go
var source embed.FS

// goMod gives the embedded source the import path that it has in this module.
const goMod = "module github.com/startline/startline/internal/witness\n\ngo 1.24\n"

// Binary returns the path of the program for Linux on a Go architecture: the
// file witness-linux-ARCH beside the running executable, where a release
// archive has it, or else one that is built once into the cache.
func Binary(ctx context.Context, arch string) (string, error) {
	name := "witness-linux-" + arch
	if path, ok := besideExecutable(name); ok {
		return path, nil
	}
	dir, err := cacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder for the witness (set STARTLINE_CACHE): %w", err)
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if _, err := exec.LookPath("go"); err != nil {
		return "", fmt.Errorf("no %s beside the startline binary, and no Go to build it: unpack the whole release archive, or install Go", name)
	}
	if err := build(ctx, arch, path); err != nil {
		return "", fmt.Errorf("building the witness: %w", err)
	}
	return path, nil
}

func besideExecutable(name string) (string, bool) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", false
	}
	path := filepath.Join(filepath.Dir(self), name)
	_, err = os.Stat(path)
	return path, err == nil
}

// cacheDir is named after the source, so that versions of startline can share a cache.
func cacheDir() (string, error) {
	root := os.Getenv("STARTLINE_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		root = filepath.Join(user, "startline")
	}
	return filepath.Abs(filepath.Join(root, "witness", Version()))
}

// Version is a hash of the program's source.
func Version() string {
	hash := sha256.New()
	// An embedded file system cannot fail.
	files, _ := fs.Glob(source, "*/*.go")
	for _, name := range append(files, "protocol.go") {
		text, _ := source.ReadFile(name)
		hash.Write(text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}

// build makes path appear whole or not at all.
func build(ctx context.Context, arch, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(path), "build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := errors.Join(os.CopyFS(work, source), os.WriteFile(filepath.Join(work, "go.mod"), []byte(goMod), 0o644)); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", "built", "./program")
	cmd.Dir = work
	cmd.Env = append(cmd.Environ(), "GOOS=linux", "GOARCH="+arch, "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=mod")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", errors.Join(ctx.Err(), err), out)
	}
	return os.Rename(filepath.Join(work, "built"), path)
}
