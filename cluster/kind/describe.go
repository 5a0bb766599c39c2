package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/kubeletconfig"
)

// describe identifies the programs that are running, and begins to watch them.
func (c *kindCluster) describe(ctx context.Context) (err error) {
	first := c.nodes[0]
	c.info.Provider, c.info.WitnessImage, c.info.FeatureGates = "kind", c.witness.Ref, c.FeatureGates
	if c.info.KubeletConfig, err = kubeletconfig.Describe(c.kubeletConfig); err != nil {
		return err
	}
	warnings, err := first.Run(ctx, nil, "sed -n '/strict decoding error/p' /var/log/kubelet.log")
	if err := errors.Join(err, kubeletconfig.CheckObeyed(c.kubeletConfig, []byte(warnings))); err != nil {
		return err
	}
	theirs, err := first.Run(ctx, nil, "cat "+bootIDPath)
	if err != nil {
		return err
	}
	ours, _ := os.ReadFile(bootIDPath) // only Linux has it
	c.info.SameClock = theirs == strings.TrimSpace(string(ours))

	first.controlPlane = map[string]string{}
	for _, program := range staticPods {
		if first.controlPlane[program], err = first.Run(ctx, nil, `pidof -s "$1"`, program); err != nil {
			return fmt.Errorf("%s is not running: %w; its log ends:\n%s", program, err, first.logTail(ctx, program))
		}
		c.watch(first, program, first.controlPlane[program])
	}
	if err := c.identifyComponents(ctx); err != nil {
		return err
	}
	return c.eachNode(ctx, func(ctx context.Context, i int, n *node) error {
		if err := errors.Join(c.startService(ctx, n, "containerd"), c.startService(ctx, n, "kubelet")); err != nil || c.kubelet.Path == "" {
			return err
		}
		running := c.info.Components["kubelet"]
		if i > 0 {
			var err error
			if running, err = n.identify(ctx, serviceFile, "kubelet"); err != nil {
				return err
			}
		}
		if running.SHA256 != c.kubelet.SHA256 {
			return fmt.Errorf("the running kubelet has the SHA-256 %s, not %s of %s", running.SHA256, c.kubelet.SHA256, c.Kubelet)
		}
		return nil
	})
}

// serviceFile prints the path of the very file that a service is running.
const serviceFile = `echo "/proc/$(systemctl show --value --property=MainPID "$1")/exe"`

func (c *kindCluster) identifyComponents(ctx context.Context) error {
	c.info.Components = map[string]cluster.Component{}
	var mu sync.Mutex
	var group errgroup.Group
	identify := func(program, findFile, arg string) {
		group.Go(func() error {
			component, err := c.nodes[0].identify(ctx, findFile, arg)
			if err != nil {
				return fmt.Errorf("identifying %s: %w", program, err)
			}
			mu.Lock()
			defer mu.Unlock()
			c.info.Components[program] = component
			return nil
		})
	}
	identify("kubelet", serviceFile, "kubelet")
	identify("containerd", serviceFile, "containerd")
	identify("runc", `command -v "$1" || command -v runc`, runcPath)
	for program, pid := range c.nodes[0].controlPlane {
		identify(program, `echo "/proc/$1/exe"`, pid)
	}
	return group.Wait()
}
