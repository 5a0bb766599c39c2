package gates

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/startline/startline/internal/components"
	"github.com/startline/startline/internal/configfile"
)

var configType = metav1.TypeMeta{APIVersion: "config.kueue.x-k8s.io/v1beta2", Kind: "Configuration"}

// shipped has the limits that Kueue's own manifests set, and the user may change.
const shipped = `
controller:
  groupKindConcurrency:
    Job.batch: 5
    Pod: 5
    Workload.kueue.x-k8s.io: 10
    LocalQueue.kueue.x-k8s.io: 5
    ClusterQueue.kueue.x-k8s.io: 5
clientConnection: {qps: 300, burst: 500}
integrations: {frameworks: [pod, batch/job]}
featureGates: {ElasticJobsViaWorkloadSlices: true}
`

// wiring makes Kueue a plain process, whatever the user's file says. MultiKueue's
// settings can hold credentials, and Kueue logs its configuration.
const wiring = `
health: {healthProbeBindAddress: "0"}
metrics: {bindAddress: "127.0.0.1:` + metricsPort + `"}
webhook: {host: 127.0.0.1, port: ` + webhookPort + `, certDir: ` + certDir + `}
internalCertManagement: {enable: false}
leaderElection: {leaderElect: false}
featureGates: {VisibilityOnDemand: false}
managedJobsNamespaceSelector: null
multiKueue: null
`

// build is a Kueue that is ready to be started.
type build struct {
	components.Binary
	crds   []string
	config []byte
}

// Prepare builds Kueue if need be, and reports any mistake in the options.
func Prepare(ctx context.Context, options Options) error {
	kueue, err := options.build(ctx)
	if err != nil || runtime.GOOS != "linux" || options.Kueue == "" && options.Config == "" {
		return err
	}
	if err := kueue.try(ctx); err != nil {
		return fmt.Errorf("--kueue %s does not start with %s: %w",
			cmp.Or(options.Kueue, components.KueueVersion), cmp.Or(options.Config, "the default configuration"), err)
	}
	return nil
}

func (o Options) build(ctx context.Context) (kueue build, err error) {
	if kueue.config, err = configuration(o.Config); err != nil {
		return build{}, fmt.Errorf("--kueue-config %s: %w", o.Config, err)
	}
	binary, crdDir, err := components.Store{Progress: o.Progress}.Kueue(ctx, o.Kueue)
	if err != nil {
		return build{}, err
	}
	kueue.Binary = binary
	files, err := os.ReadDir(crdDir)
	for _, file := range files {
		kueue.crds = append(kueue.crds, filepath.Join(crdDir, file.Name()))
	}
	return kueue, err
}

// configuration lays the user's file, if any, over the shipped limits.
func configuration(path string) (config []byte, err error) {
	var own []byte
	if path != "" {
		if own, err = configfile.Read(path, configType); err != nil {
			return nil, err
		}
	}
	header, err := json.Marshal(configType)
	if err != nil {
		return nil, err
	}
	if config, err = configfile.Merge([]byte(shipped), own, []byte(wiring), header); err != nil {
		return nil, err
	}
	var merged struct{ Integrations struct{ Frameworks []string } }
	if err := yaml.Unmarshal(config, &merged); err != nil {
		return nil, err
	}
	if !slices.Contains(merged.Integrations.Frameworks, "pod") {
		return nil, errors.New(`integrations.frameworks lacks "pod", which the suite's workloads need`)
	}
	return config, nil
}

// try has Kueue itself check the configuration, since only it knows the fields
// of its release. With no cluster to find, it ends just after that.
func (b build) try(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, b.Path, "--config=/dev/stdin")
	cmd.Stdin, cmd.Env = bytes.NewReader(b.config), []string{"KUBECONFIG=" + os.DevNull}
	log, err := cmd.CombinedOutput()
	for line := range bytes.Lines(log) {
		var entry struct{ Msg, Error string }
		switch _ = json.Unmarshal(line, &entry); {
		case entry.Msg == "Initializing":
			return nil
		case entry.Error != "":
			return errors.New(entry.Error)
		}
	}
	return fmt.Errorf("it does not log as Kueue does: %w, after %.200q", cmp.Or(err, errors.New("exit status 0")), strings.TrimSpace(string(log)))
}
