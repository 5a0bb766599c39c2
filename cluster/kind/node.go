package kind

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/witness/agent"
)

// Paths in a node.
const (
	programDir        = "/opt/startline"
	agentPath         = programDir + "/witness"
	runcPath          = programDir + "/runc"
	kubeletPath       = "/usr/bin/kubelet"
	kubeletConfigPath = "/etc/startline/kubelet.yaml"
	patchDir          = "/etc/startline/patches"
	bootIDPath        = "/proc/sys/kernel/random/boot_id"
	adminKubeconfig   = "/etc/kubernetes/admin.conf"
)

// lifeline runs the agent. Its input ends when the harness does, however that
// happens, and then so does the node: with status 0, or Docker would restart it.
const lifeline = agentPath + " agent; kill -KILL -1; exec systemctl --force exit 0"

//go:embed prepare.sh
var prepareScript string

// node is a container, reached through the agent in it.
type node struct {
	name string
	*agent.Client
	session *exec.Cmd
	// controlPlane holds the process of each static pod, by program.
	controlPlane map[string]string
	// kubeadmConfig is the kubelet's configuration as kubeadm wrote it.
	kubeadmConfig []byte

	// mu orders the stops and starts of the node's services.
	mu      sync.Mutex
	unwatch map[string]context.CancelFunc
}

func connect(ctx context.Context, engine engine, name, agentBinary string) (*node, error) {
	binary, err := os.Open(agentBinary)
	if err != nil {
		return nil, err
	}
	defer binary.Close()
	if _, err := engine.run(ctx, binary, "exec", "-i", name, "install", "-D", "/dev/stdin", agentPath); err != nil {
		return nil, err
	}
	session := engine.command(context.Background(), "exec", "--privileged", "-i", name, "bash", "-c", lifeline)
	stdin, stdinErr := session.StdinPipe()
	stdout, stdoutErr := session.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr); err != nil {
		return nil, err
	}
	if err := session.Start(); err != nil {
		return nil, err
	}
	client, err := agent.Connect(ctx, stdout, stdin)
	if err != nil {
		return nil, errors.Join(err, session.Process.Kill(), session.Wait())
	}
	return &node{name: name, Client: client, session: session, unwatch: map[string]context.CancelFunc{}}, nil
}

// disconnect is for a node that has been removed, so no error matters.
func (n *node) disconnect() {
	_ = n.Close()
	_ = n.session.Process.Kill()
	_ = n.session.Wait()
}

// prepare does all that must come before the node's kubelet starts.
func (n *node) prepare(ctx context.Context, p *plan, index int) error {
	for path, file := range map[string]string{kubeletPath: p.kubelet.Path, runcPath: p.runc} {
		if file == "" {
			continue
		}
		if err := n.upload(ctx, path, file); err != nil {
			return err
		}
	}
	if _, err := n.Run(ctx, nil, prepareScript, fmt.Sprintf("10.244.%d.0/22", 4*index), cluster.RegistryAddress); err != nil {
		return fmt.Errorf("preparing it: %w", err)
	}
	return nil
}

// upload copies a program of the host's into the node.
func (n *node) upload(ctx context.Context, path, file string) error {
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	return n.write(ctx, path, "755", content)
}

// write makes a file appear whole.
func (n *node) write(ctx context.Context, path, mode string, content io.Reader) error {
	if _, err := n.Run(ctx, content, `install -D -m "$2" /dev/stdin "$1.new"; mv "$1.new" "$1"`, path, mode); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// identify describes a program, given a script that prints its file's path.
func (n *node) identify(ctx context.Context, findFile string, args ...string) (cluster.Component, error) {
	// etcd, containerd and runc print more than their version, and a wrapper may print none.
	out, err := n.Run(ctx, nil, `file=$(`+findFile+`)
		sha256sum <"$file" | cut -d ' ' -f 1
		"$file" --version 2>/dev/null | head -n 1 | grep -oE '\bv?[0-9]+\.[0-9]+\.[0-9]+[^ ]*' | head -n 1 || true`, args...)
	hash, version, _ := strings.Cut(out, "\n")
	if version != "" {
		version = "v" + strings.TrimPrefix(version, "v")
	}
	return cluster.Component{Version: version, SHA256: hash}, err
}

// eachNode works on all nodes at once, and cancels the others when one fails.
func (c *kindCluster) eachNode(ctx context.Context, work func(context.Context, int, *node) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, node := range c.nodes {
		group.Go(func() error {
			if err := work(ctx, i, node); err != nil {
				return fmt.Errorf("node %s: %w", node.name, err)
			}
			return nil
		})
	}
	return group.Wait()
}
