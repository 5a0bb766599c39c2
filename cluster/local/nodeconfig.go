//go:build linux

package local

import (
	"bytes"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/local/internal/sandbox"
	"github.com/startline/startline/internal/kubeletconfig"
)

const (
	hosts = "127.0.0.1 localhost\n"

	kubeletFile          = configDir + "kubelet"
	kubeletConfigFile    = configDir + "kubelet.yaml"
	containerdConfigFile = configDir + "containerd.toml"
	containerdSocket     = "/run/containerd/containerd.sock"
)

// kubeletBase says only where things are; all tuning is the kubelet's default.
// The default volumePluginDir would be created in the host's /usr.
// Nothing answers at clusterDNS, but without it each pod would log a warning.
const kubeletBase = kubeletconfig.Header + `
authentication: {x509: {clientCAFile: ` + caFile + `}}
tlsCertFile: ` + certFile + `
tlsPrivateKeyFile: ` + keyFile + `
volumePluginDir: /var/lib/kubelet/volume-plugins
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
`

// machineLayer holds the settings without which a kubelet would not run here.
func machineLayer() []byte {
	var layer []byte
	if !sandbox.CgroupV2() {
		layer = append(layer, "failCgroupV1: false\n"...)
	}
	if !canLowerOOMScore() {
		layer = append(layer, "oomScoreAdj: 0\n"...)
	}
	if swaps, _ := os.ReadFile("/proc/swaps"); bytes.Count(swaps, []byte("\n")) > 1 {
		layer = append(layer, "failSwapOn: false\n"...)
	}
	return layer
}

func canLowerOOMScore() bool {
	held, _ := unix.PrctlRetInt(unix.PR_CAPBSET_READ, unix.CAP_SYS_RESOURCE, 0, 0, 0)
	return held == 1
}

// kernelMasks are the host-wide files that a node gets its own copy of: the
// sysctls that a kubelet sets, and the ID by which it notices a reboot.
func kernelMasks() map[string]string {
	return map[string]string{
		"/proc/sys/vm/overcommit_memory":      "1",
		"/proc/sys/vm/panic_on_oom":           "0",
		"/proc/sys/kernel/panic":              "10",
		"/proc/sys/kernel/panic_on_oops":      "1",
		"/proc/sys/kernel/keys/root_maxkeys":  "1000000",
		"/proc/sys/kernel/keys/root_maxbytes": "25000000",
		"/proc/sys/kernel/random/boot_id":     string(uuid.NewUUID()),
	}
}

// AppArmor is off because containerd would load a profile into the host's
// kernel; the plugins are off because they use the host's /opt.
const containerdConfig = `version = 4
imports = []
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.nri.v1.nri", "io.containerd.image-verifier.v1.bindir"]

[plugins."io.containerd.cri.v1.images"]
pinned_images.sandbox = %q
registry.config_path = "` + configDir + `registries"

[plugins."io.containerd.cri.v1.runtime"]
disable_apparmor = true
restrict_oom_score_adj = %t
cni = {bin_dirs = [%q], conf_dir = "` + configDir + `cni", use_internal_loopback = true}

[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options.BinaryName = %q
`

const cniConfig = `{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "subnet": %q, "routes": [{"dst": "0.0.0.0/0"}]}}
]}`

// nodeFiles returns a node's configuration, but for the kubelet's.
func (p *plan) nodeFiles(pods netip.Prefix) map[string][]byte {
	return map[string][]byte{
		"/etc/hosts":       []byte(hosts),
		"/etc/resolv.conf": nil,
		"/etc/machine-id":  append(bytes.ReplaceAll([]byte(uuid.NewUUID()), []byte("-"), nil), '\n'),
		containerdConfigFile: fmt.Appendf(nil, containerdConfig,
			p.info.WitnessImage, !canLowerOOMScore(), filepath.Dir(p.programs["ptp"]), p.programs["runc"]),
		configDir + "cni/pods.conflist":                                     fmt.Appendf(nil, cniConfig, pods),
		configDir + "registries/" + cluster.RegistryAddress + "/hosts.toml": fmt.Appendf(nil, "server = %q\n", "http://"+cluster.RegistryAddress),
	}
}
