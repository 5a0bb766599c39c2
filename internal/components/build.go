package components

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"
)

//go:embed pinned.sum
var pinnedSums []byte

// downloaded is what `go mod download -json` says of a module.
type downloaded struct{ Dir, GoMod, Error string }

// download makes scratch a module that requires m, and fetches m. Go refuses a
// default version whose content differs from its pinned checksum.
func download(ctx context.Context, m module, scratch string) (downloaded, error) {
	goMod := fmt.Appendf(nil, "module component\n\ngo 1.26.0\n\nrequire %s %s\n", m.path, m.version)
	if err := errors.Join(appendFile(scratch, "go.mod", goMod), appendFile(scratch, "go.sum", pinnedSums)); err != nil {
		return downloaded{}, err
	}
	stdout, err := goCommand(ctx, scratch, "mod", "download", "-json", m.String())
	var result downloaded
	decodeErr := json.Unmarshal(stdout, &result)
	switch {
	case result.Error != "":
		return result, fmt.Errorf("cannot download it: %s", result.Error)
	case err != nil:
		return result, err
	}
	return result, decodeErr
}

// build compiles one package of m to output.
func build(ctx context.Context, m module, pkg, scratch, output string) error {
	source, err := download(ctx, m, scratch)
	if err != nil {
		return err
	}
	// The module's own checksums extend the pin to its dependencies.
	sums, err := os.ReadFile(filepath.Join(source.Dir, "go.sum"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := appendFile(scratch, "go.sum", sums); err != nil {
		return err
	}
	ldflags := "-s -w"
	if m.path == kubernetesModule {
		goMod, err := os.ReadFile(source.GoMod)
		if err != nil {
			return err
		}
		if err := appendFile(scratch, "go.mod", stagingReplacements(goMod, m.version)); err != nil {
			return err
		}
		ldflags += fmt.Sprintf(" -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s",
			"k8s.io/component-base/version", m.version, strings.Split(m.version, ".")[1])
	}
	_, err = goCommand(ctx, scratch, "build", "-mod=mod", "-trimpath", "-gcflags=all=-dwarf=false",
		"-ldflags", ldflags, "-o", output, path.Join(m.path, pkg))
	return err
}

var stagingModule = regexp.MustCompile(`(\S+) => \./staging/`)

// stagingReplacements points the modules that Kubernetes keeps in its own tree
// at their published versions: v0.X.Y for v1.X.Y.
func stagingReplacements(goMod []byte, version string) []byte {
	var lines []byte
	for _, match := range stagingModule.FindAllSubmatch(goMod, -1) {
		lines = fmt.Appendf(lines, "replace %[1]s => %[1]s v0%[2]s\n", match[1], strings.TrimPrefix(version, "v1"))
	}
	return lines
}

func goCommand(ctx context.Context, scratch string, args ...string) ([]byte, error) {
	goTool, err := Require("go", "install Go 1.26 or later from https://go.dev/dl/")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, goTool, args...)
	cmd.Dir = scratch
	cmd.Env = append(cmd.Environ(), "GOOS=linux", "GOARCH="+runtime.GOARCH, "CGO_ENABLED=0",
		"GOFLAGS=-buildvcs=false", "GOWORK=off", "GOTMPDIR="+scratch,
		"GOGC=400") // the compiler spends less of its time collecting garbage
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	cmd.SysProcAttr = endWithParent()
	runtime.LockOSThread() // so that no other goroutine can end this thread meanwhile
	defer runtime.UnlockOSThread()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return stdout, fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(downloadLine.ReplaceAll(stderr.Bytes(), nil)))
	}
	return stdout, nil
}

var downloadLine = regexp.MustCompile(`(?m)^go: downloading .*\n`)

func appendFile(dir, name string, data []byte) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
