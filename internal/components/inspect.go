package components

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// Inspect identifies a Linux program that the user names. Its version is the
// one that Go recorded in it, if any.
func Inspect(file string) (Binary, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return Binary{}, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return Binary{}, err
	}
	if !info.Mode().IsRegular() {
		return Binary{}, fmt.Errorf("%s is not a file", file)
	}
	program, err := elf.Open(file)
	if err != nil {
		return Binary{}, fmt.Errorf("%s is not a Linux binary (a script will not do: the hash must be that of what runs): %w", file, err)
	}
	defer program.Close()
	if info.Mode()&0o111 == 0 {
		return Binary{}, fmt.Errorf("%s is not executable: run chmod +x on it", file)
	}
	binary := Binary{Path: file}
	if build, err := buildinfo.ReadFile(file); err == nil && build.Main.Version != "(devel)" {
		binary.Version = build.Main.Version
	}
	binary.SHA256, err = HashFile(file)
	return binary, err
}

// inspectKubernetes also makes sure that file is the given program, and asks
// it for its version where it can be run.
func inspectKubernetes(ctx context.Context, file, program string) (Binary, error) {
	binary, err := Inspect(file)
	if err != nil {
		return Binary{}, fmt.Errorf("no %s: %w", program, err)
	}
	// All of Kubernetes' programs answer --version alike. Some packagers' builds
	// lack the record that tells them apart.
	if build, err := buildinfo.ReadFile(binary.Path); err == nil {
		if other, ok := strings.CutPrefix(build.Path, kubernetesModule+"/cmd/"); ok && other != program {
			return Binary{}, fmt.Errorf("%s is no %s: it is %s", file, program, other)
		}
	}
	// The two clients have no --version.
	if runtime.GOOS != "linux" || program == "kubeadm" || program == "kubectl" {
		return binary, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, binary.Path, "--version").Output()
	if err != nil {
		return Binary{}, fmt.Errorf("%s is no working %s: --version: %w", file, program, err)
	}
	reported, ok := strings.CutPrefix(strings.TrimSpace(string(output)), "Kubernetes ")
	if !ok {
		return Binary{}, fmt.Errorf("%s is no %s: --version printed %.80q", file, program, output)
	}
	binary.Version = reported
	return binary, nil
}

// HashFile returns the SHA-256 of a file, in hex.
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// Require returns the path of a prerequisite, or an error that says how to get it.
func Require(program, fix string) (string, error) {
	found, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%s is needed but is not on the PATH: %s", program, fix)
	}
	return found, nil
}

// CheckSkew refuses a kubelet that Kubernetes' version skew policy does not
// allow beside an API server. A build with no version stamp is let through.
func CheckSkew(kubeletVersion, apiServerVersion string) error {
	const maxMinorsBehind = 3
	kubelet, kubeletErr := version.ParseGeneric(kubeletVersion)
	server, serverErr := version.ParseGeneric(apiServerVersion)
	if kubeletErr != nil || serverErr != nil || kubelet.Major() == 0 || server.Major() == 0 {
		return nil
	}
	if kubelet.Minor() > server.Minor() || kubelet.Minor()+maxMinorsBehind < server.Minor() {
		return fmt.Errorf("kubelet %s is outside the supported skew of API server %s (no newer, and at most %d minor versions older): "+
			"pass --kubernetes DIR with a control plane from the same build, or --kubernetes VERSION",
			kubeletVersion, apiServerVersion, maxMinorsBehind)
	}
	return nil
}
