// Command startline benchmarks and checks the startup SLOs of Kubernetes.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/startline/startline/results"
)

func main() {
	// The run reports a broken watch or a failed request itself.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	// A reader that goes away, such as head, must not cost the clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// exitStatus is the outcome of a command that has said all that it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// outcome joins a verdict with what went wrong in storing or cleaning up, which
// is never a success.
func outcome(cmd *cobra.Command, status int, err error) error {
	if status == results.ExitOK {
		return err
	}
	if err != nil {
		cmd.PrintErrln("startline:", err)
	}
	return exitStatus(status)
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:   "startline",
		Short: "Benchmark and check the startup SLOs of Kubernetes",
		Long: `Benchmark and check the startup SLOs of Kubernetes.

Exit status: 0 all is well, 1 a check failed, 2 a usage or set-up error, 3 inconclusive.
Each flag of run can also be a variable: --kubelet-config is STARTLINE_KUBELET_CONFIG.`,
		SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(runCommand(), checkCommand(), compareCommand(), trendCommand(), listCommand(),
		upCommand(), prepareCommand(), pushCommand(), cleanCommand(), versionCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if status, judged := errors.AsType[exitStatus](err); judged || err == nil {
		return int(status)
	}
	fmt.Fprintln(stderr, "startline:", err)
	return results.ExitUsage
}
