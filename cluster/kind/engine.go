package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/google/go-containerregistry/pkg/name"
	kindlib "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"
)

// engine is the command of a container engine.
type engine string

const (
	docker engine = "docker"
	podman engine = "podman"
)

// engines returns those that answer, Docker first, or else why none does. It
// honours the variable with which kind's own command is told which to use.
func engines(ctx context.Context) ([]engine, error) {
	candidates := []engine{docker, podman}
	switch chosen := engine(os.Getenv("KIND_EXPERIMENTAL_PROVIDER")); chosen {
	case "":
	case docker, podman:
		candidates = []engine{chosen}
	default:
		return nil, fmt.Errorf("KIND_EXPERIMENTAL_PROVIDER is %q: want docker or podman", chosen)
	}
	var working []engine
	var errs []error
	for _, candidate := range candidates {
		if err := candidate.check(ctx); err != nil {
			errs = append(errs, err)
		} else {
			working = append(working, candidate)
		}
	}
	if working == nil {
		return nil, fmt.Errorf("it needs Docker or Podman: start one, or install it (apt-get install podman, brew install podman)\n%w", errors.Join(errs...))
	}
	return working, nil
}

func (e engine) check(ctx context.Context) error {
	if e == docker {
		if version, err := e.run(ctx, nil, "--version"); err == nil && strings.HasPrefix(version, string(podman)) {
			return errors.New("docker is an alias of podman")
		}
	}
	_, err := e.run(ctx, nil, "ps", "--quiet")
	return err
}

func (e engine) provider() *kindlib.Provider {
	if e == podman {
		return kindlib.NewProvider(kindlib.ProviderWithPodman())
	}
	return kindlib.NewProvider(kindlib.ProviderWithDocker())
}

// command is deaf to the terminal's Ctrl-C, after which the harness still needs its cluster.
func (e engine) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, string(e), args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (e engine) run(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := e.command(ctx, args...)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w %s", e, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(bytes.TrimSpace(stdout)), nil
}

// ensureImage returns a node image's architecture. kind would pull the image
// too, but silently and with no way to cancel.
func (e engine) ensureImage(ctx context.Context, image string, progress io.Writer) (string, error) {
	ref, err := name.ParseReference(image)
	if err != nil {
		return "", fmt.Errorf("--node-image: %w", err)
	}
	// Podman assumes no registry, so name it as kind does.
	qualified := strings.Replace(ref.Name(), name.DefaultRegistry, "docker.io", 1)
	inspect := func() (string, error) {
		return e.run(ctx, nil, "image", "inspect", "--format", "{{.Architecture}}", qualified)
	}
	if arch, err := inspect(); err == nil {
		return arch, nil
	}
	fmt.Fprintln(progress, "pulling the node image", image)
	if _, err := e.run(ctx, nil, "pull", "--quiet", qualified); err != nil {
		return "", fmt.Errorf("no node image %s (kind publishes only some versions; \"kind build node-image\" makes others for --node-image): %w", image, err)
	}
	return inspect()
}

// withOutput adds what a command of kind's printed, which its error leaves out.
func withOutput(err error) error {
	if failed := kindexec.RunErrorForError(err); failed != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(failed.Output))
	}
	return err
}
