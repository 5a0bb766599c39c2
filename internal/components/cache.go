package components

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/startline/startline/cluster"
)

// module is a Go module at one version.
type module struct{ path, version string }

func (m module) String() string { return m.path + "@" + m.version }

// binary returns the program that a package of m builds. Its hash is stored
// beside it, so a warm start reads no binary.
func (s Store) binary(ctx context.Context, m module, pkg, name string) (Binary, error) {
	path, err := s.once(ctx, m, name, func(scratch, output, final string) error {
		if err := build(ctx, m, pkg, scratch, output); err != nil {
			return err
		}
		hash, err := HashFile(output)
		if err != nil {
			return err
		}
		return os.WriteFile(final+".sha256", []byte(hash), 0o644)
	})
	if err != nil {
		return Binary{}, err
	}
	hash, err := os.ReadFile(path + ".sha256")
	return Binary{Path: path, Component: cluster.Component{Version: m.version, SHA256: string(hash)}}, err
}

// folder returns a copy of a folder of m, which outlives Go's module cache.
func (s Store) folder(ctx context.Context, m module, source, name string) (string, error) {
	return s.once(ctx, m, name, func(scratch, output, _ string) error {
		downloaded, err := download(ctx, m, scratch)
		if err != nil {
			return err
		}
		return os.CopyFS(output, os.DirFS(filepath.Join(downloaded.Dir, source)))
	})
}

// once returns the path of a cache entry. If there is none, produce writes it
// to output, and only a rename makes it visible: whatever interrupts the work,
// an entry is whole or absent.
func (s Store) once(ctx context.Context, m module, name string, produce func(scratch, output, final string) error) (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "linux-"+runtime.GOARCH, strings.ReplaceAll(m.String(), "/", "_"))
	final := filepath.Join(dir, name)
	if exists(final) {
		return final, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", fmt.Errorf("the cache is not writable (STARTLINE_CACHE picks another): %w", err)
	}

	what := name + " " + m.version
	lock := flock.New(filepath.Join(dir, ".lock"))
	defer lock.Close()
	if err := s.await("waiting for another build of "+m.String(), func() error {
		_, err := lock.TryLockContext(ctx, 50*time.Millisecond)
		return err
	}); err != nil {
		return "", fmt.Errorf("waiting to build %s: %w", what, err)
	}
	if exists(final) {
		return final, nil
	}

	// Removing all of .work also removes what a killed build left.
	work := filepath.Join(dir, ".work")
	defer os.RemoveAll(work)
	if err := os.MkdirAll(work, 0o755); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(work, "")
	if err != nil {
		return "", err
	}
	output := filepath.Join(scratch, name)
	s.say("building %s (once, into %s)", what, cache)
	began := time.Now()
	if err := s.await("still building "+what, func() error { return produce(scratch, output, final) }); err != nil {
		return "", fmt.Errorf("building %s: %w", what, err)
	}
	if err := errors.Join(flush(output), os.Rename(output, final)); err != nil {
		return "", err
	}
	s.say("built %s in %s", what, time.Since(began).Round(time.Second))
	return final, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// flush keeps a power cut from leaving an empty file under the final name.
func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// await runs work, and shows that it is alive twice a minute.
func (s Store) await(doing string, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	began, ticks := time.Now(), time.Tick(30*time.Second)
	for {
		select {
		case err := <-done:
			return err
		case <-ticks:
			s.say("%s (%s)", doing, time.Since(began).Round(time.Second))
		}
	}
}

// progressMu lets concurrent builds share a writer that is not safe for that.
var progressMu sync.Mutex

func (s Store) say(format string, args ...any) {
	if s.Progress == nil {
		return
	}
	progressMu.Lock()
	defer progressMu.Unlock()
	fmt.Fprintf(s.Progress, format+"\n", args...)
}
