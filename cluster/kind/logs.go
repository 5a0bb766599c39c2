package kind

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"
)

// printLog prints the log of the service or static pod $1, if it has one yet.
const printLog = `shopt -s nullglob; cat /dev/null /var/log/"$1".lo[g] /var/log/pods/kube-system_"$1"-*/*/*.log`

// KubeletLog returns the whole log.
func (c *kindCluster) KubeletLog(ctx context.Context, name string, _ time.Time) (io.ReadCloser, error) {
	n, err := c.node(name)
	if err != nil {
		return nil, err
	}
	return n.Start(ctx, nil, "cat /var/log/kubelet.log")
}

// logTail is for an error's message.
func (n *node) logTail(ctx context.Context, program string) string {
	tail, err := n.Run(ctx, nil, printLog+" | tail -n 10 | cut -c -400", program)
	if err != nil {
		return err.Error()
	}
	return tail
}

// saveLogs copies the logs of the nodes that still answer.
func (c *kindCluster) saveLogs() error {
	if c.LogDir == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	var errs []error
	for i, n := range c.nodes {
		files := map[string]string{"kubelet": "kubelet-" + n.name, "containerd": "containerd-" + n.name}
		if i == 0 {
			for _, program := range staticPods {
				files[program] = program
			}
		}
		for program, file := range files {
			if log, err := n.Start(ctx, nil, printLog, program); err == nil {
				errs = append(errs, c.saveLog(file, log))
			}
		}
	}
	return errors.Join(errs...)
}

func (c *kindCluster) saveLog(name string, log io.ReadCloser) error {
	defer log.Close()
	file, err := c.openLog(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, log)
	return errors.Join(err, file.Close())
}

// openLog appends, so a program that is started twice keeps its first log.
func (c *kindCluster) openLog(name string) (*os.File, error) {
	if c.LogDir == "" {
		return os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	}
	if err := os.MkdirAll(c.LogDir, 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(c.LogDir, name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}
