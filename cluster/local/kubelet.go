//go:build linux

package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/components"
	"github.com/startline/startline/internal/kubeletconfig"
)

// StopKubelet implements [cluster.KubeletControl].
func (c *Cluster) StopKubelet(ctx context.Context, node string, how cluster.Stop) error {
	n, err := c.node(node)
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	switch how {
	case cluster.Graceful:
		return n.kubelet.stop(ctx, syscall.SIGTERM)
	case cluster.Kill:
		return n.kubelet.stop(ctx, syscall.SIGKILL)
	case cluster.Reboot:
		n.containerd.stopping.Store(true)
		// The kubelet goes first, so that it reports no container's death.
		if err := errors.Join(n.kubelet.stop(ctx, syscall.SIGKILL), n.boot.Close()); err != nil {
			return err
		}
		return n.powerOn(ctx)
	}
	return fmt.Errorf("unknown way to stop a kubelet: %q", how)
}

// StartKubelet implements [cluster.KubeletControl].
func (c *Cluster) StartKubelet(_ context.Context, node string, overrides []byte) error {
	n, err := c.node(node)
	if err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.kubelet.running() {
		return fmt.Errorf("the kubelet of %s is already running", node)
	}
	return n.startKubelet(overrides)
}

func (n *node) startKubelet(overrides []byte) error {
	config, err := kubeletconfig.Merge([]byte(kubeletBase), machineLayer(), n.plane.plan.kubeletConfig, overrides)
	if err != nil {
		return err
	}
	if err := n.machine.WriteFiles(map[string][]byte{kubeletConfigFile: config}); err != nil {
		return err
	}
	kubelet, err := n.plane.supervisor.start(n.boot, "kubelet-"+n.name, exec.Command(kubeletFile,
		"--config="+kubeletConfigFile, "--kubeconfig="+kubeconfigFile, "--node-ip="+n.port.Address.Addr().String()))
	if err == nil {
		n.kubelet = kubelet
	}
	return err
}

// verifyKubelet hashes the program that the kubelet's process really runs.
func (n *node) verifyKubelet(ctx context.Context) error {
	running := fmt.Sprintf("/proc/%d/exe", n.kubelet.Pid)
	err := n.plane.supervisor.await(ctx, "the kubelet's process", func(context.Context) error {
		path, err := os.Readlink(running)
		if err == nil && path != kubeletFile {
			return errors.New("it runs " + path)
		}
		return err
	})
	if err != nil {
		return err
	}
	hash, err := components.HashFile(running)
	if wanted := n.plane.plan.info.Components["kubelet"].SHA256; err == nil && hash != wanted {
		return fmt.Errorf("the kubelet on %s has SHA-256 %s, not %s: %s has changed", n.name, hash, wanted, n.plane.plan.programs["kubelet"])
	}
	return err
}

// awaitPodWatch covers the time in which a Ready node does not yet see its
// pods, which the first pod would be charged for. A kubelet checks once a
// second whether to begin, so if its log says nothing, a second settles it.
func (n *node) awaitPodWatch(ctx context.Context) error {
	ready := time.Now()
	return n.plane.supervisor.await(ctx, n.name, func(context.Context) error {
		text, err := io.ReadAll(contents(n.log.file, 0))
		if !bytes.Contains(text, []byte(`"Watching apiserver"`)) && time.Since(ready) < time.Second {
			return errors.New("its kubelet does not watch pods")
		}
		return err
	})
}

// KubeletLog implements [cluster.KubeletLogs].
func (c *Cluster) KubeletLog(_ context.Context, node string, since time.Time) (io.ReadCloser, error) {
	n, err := c.node(node)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(n.log.since(since)), nil
}

// kubeletLog remembers how long the log was at each read, so that a reader who
// comes back for new lines is spared most of the old ones.
type kubeletLog struct {
	file *os.File

	mu    sync.Mutex
	marks []logMark
}

// logMark says that all before offset had been written by a time.
type logMark struct {
	offset int64
	by     time.Time
}

func (l *kubeletLog) since(since time.Time) io.Reader {
	l.mu.Lock()
	defer l.mu.Unlock()
	var from int64
	for _, mark := range slices.Backward(l.marks) {
		if mark.by.Before(since) {
			from = mark.offset
			break
		}
	}
	text := contents(l.file, from)
	l.marks = append(l.marks, logMark{from + text.Size(), time.Now()})
	return text
}
