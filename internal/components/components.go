// Package components finds the programs that a cluster is made of. Each is
// either a file that the user names, or a version that is built once from its
// unmodified Go module into the user's cache. All are Linux programs.
package components

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/startline/startline/cluster"
)

// The default versions. Their checksums are in pinned.sum.
const (
	KubernetesVersion = "v1.37.2"
	EtcdVersion       = "v3.7.4"
	ContainerdVersion = "v2.4.2"
	CNIVersion        = "v1.10.0"
	KueueVersion      = "v0.19.2"
	KWOKVersion       = "v0.8.0"
)

const (
	kubernetesModule = "k8s.io/kubernetes"
	kueueModule      = "sigs.k8s.io/kueue"
)

// Binary is a program on disk.
type Binary struct {
	// Path is absolute. Built programs of one module and version share a folder.
	Path string
	cluster.Component
}

// Store hands out binaries, and builds those that the cache lacks. The zero
// value is ready, and safe for use by many goroutines and processes at once.
type Store struct {
	// Progress receives a line for each slow step; nil discards them.
	Progress io.Writer
}

// CacheDir returns the folder for all that startline builds: $STARTLINE_CACHE,
// else startline in the user's cache folder.
func CacheDir() (string, error) {
	if dir := os.Getenv("STARTLINE_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (%w): set STARTLINE_CACHE", err)
	}
	return filepath.Join(dir, "startline"), nil
}

// Kubernetes returns a program such as "kube-apiserver" or "kubelet", of a
// version or from a folder of binaries. Empty means the default version.
func (s Store) Kubernetes(ctx context.Context, versionOrDir, program string) (Binary, error) {
	if version, ok := parseVersion(cmp.Or(versionOrDir, KubernetesVersion)); ok {
		return s.binary(ctx, module{kubernetesModule, version}, "cmd/"+program, program)
	}
	if info, err := os.Stat(versionOrDir); err != nil || !info.IsDir() {
		return Binary{}, fmt.Errorf("--kubernetes %q is neither a version, such as %s, nor a folder", versionOrDir, KubernetesVersion)
	}
	return inspectKubernetes(ctx, filepath.Join(versionOrDir, program), program)
}

// Kubelet returns the kubelet that options ask for.
func (s Store) Kubelet(ctx context.Context, options cluster.Options) (Binary, error) {
	if _, ok := parseVersion(options.Kubelet); ok || options.Kubelet == "" {
		return s.Kubernetes(ctx, cmp.Or(options.Kubelet, options.Kubernetes), "kubelet")
	}
	if _, err := os.Stat(options.Kubelet); err != nil {
		return Binary{}, fmt.Errorf("--kubelet is neither a version, such as %s, nor a file: %w", KubernetesVersion, err)
	}
	return inspectKubernetes(ctx, options.Kubelet, "kubelet")
}

// Kueue returns Kueue's controller and the folder of its CRDs. Empty means the
// default version, whose CRDs also go with a path.
func (s Store) Kueue(ctx context.Context, versionOrPath string) (binary Binary, crdDir string, err error) {
	version, ok := parseVersion(cmp.Or(versionOrPath, KueueVersion))
	if ok {
		binary, err = s.binary(ctx, module{kueueModule, version}, "cmd/kueue", "kueue")
	} else {
		version = KueueVersion
		binary, err = Inspect(versionOrPath)
	}
	if err != nil {
		return Binary{}, "", fmt.Errorf("--kueue: %w", err)
	}
	crdDir, err = s.folder(ctx, module{kueueModule, version}, "config/components/crd/bases", "crds")
	return binary, crdDir, err
}

// Etcd returns etcd.
func (s Store) Etcd(ctx context.Context) (Binary, error) {
	return s.binary(ctx, module{"go.etcd.io/etcd/server/v3", EtcdVersion}, "", "etcd")
}

// Containerd returns "containerd", "containerd-shim-runc-v2" or "ctr".
func (s Store) Containerd(ctx context.Context, program string) (Binary, error) {
	return s.binary(ctx, module{"github.com/containerd/containerd/v2", ContainerdVersion}, "cmd/"+program, program)
}

// CNI returns a network plugin, such as "ptp", "bridge", "loopback" or "host-local".
func (s Store) CNI(ctx context.Context, plugin string) (Binary, error) {
	group := "main"
	if plugin == "host-local" {
		group = "ipam"
	}
	return s.binary(ctx, module{"github.com/containernetworking/plugins", CNIVersion}, "plugins/"+group+"/"+plugin, plugin)
}

// KWOK returns the controller that simulates nodes.
func (s Store) KWOK(ctx context.Context) (Binary, error) {
	return s.binary(ctx, module{"sigs.k8s.io/kwok", KWOKVersion}, "cmd/kwok", "kwok")
}

var versionPattern = regexp.MustCompile(`^[vV]?(\d+\.\d+\.\d+(?:-[0-9A-Za-z.-]+)?)$`)

// parseVersion tells a version from a path, and gives it its leading "v".
func parseVersion(text string) (string, bool) {
	match := versionPattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return "", false
	}
	return "v" + match[1], true
}
