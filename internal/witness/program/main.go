// The witness is every test container and the pause image. It logs its start,
// its exit and each probe that it receives.
//
//	witness [-run=D] [-startup=H] [-readiness=H] [-liveness=H] [-warm-up=D] [-crashable]
//	witness probe KIND    be the exec probe of that kind
//	witness crash         make the container's main process exit with status 1
//	witness agent         serve the harness in a kind node, on standard input and output
package main

import (
	"flag"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/startline/startline/internal/witness"
	"github.com/startline/startline/internal/witness/agent"
)

var (
	started = time.Now()

	// output keeps the start line first and the exit line last.
	output sync.Mutex
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "witness:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "probe":
		return tellMain(args[1])
	case len(args) == 1 && args[0] == crashRequest:
		return tellMain(crashRequest)
	case len(args) == 1 && args[0] == "agent":
		agent.Serve(os.Stdin, os.Stdout)
		return nil
	}
	return live(args)
}

// live is the main process of a container.
func live(args []string) error {
	flags := flag.NewFlagSet("witness", flag.ContinueOnError)
	lifetime := flags.Duration("run", 0, "exit with status 0 after this long, not at SIGTERM only")
	crashable := flags.Bool("crashable", false, "obey \"witness crash\" though there is no probe")
	flags.DurationVar(&warmUp, "warm-up", 0, "fail probes until the process is this old")
	handlers := map[string]string{}
	for _, kind := range []string{"startup", "readiness", "liveness"} {
		flags.Func(kind, "serve this probe by http, tcp, grpc or exec", func(handler string) error {
			handlers[kind] = handler
			return nil
		})
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unknown command %q", flags.Args())
	}

	output.Lock()
	for kind, handler := range handlers {
		if err := serveProbe(kind, handler); err != nil {
			return fmt.Errorf("-%s=%s: %w", kind, handler, err)
		}
	}
	if *crashable || len(handlers) > 0 {
		if err := serveCommands(); err != nil {
			return err
		}
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	fmt.Println(witness.Line{At: started.UnixNano(), Event: witness.Start, OK: true})
	output.Unlock()

	// As the pause process of a pod with one PID namespace, leave no zombies.
	signal.Ignore(syscall.SIGCHLD)
	var done <-chan time.Time
	flags.Visit(func(given *flag.Flag) {
		if given.Name == "run" { // -run=0s exits at once
			done = time.After(time.Until(started.Add(*lifetime)))
		}
	})
	select {
	case <-stop:
	case <-done:
	}
	exit(0)
	return nil
}

func exit(status int) {
	output.Lock()
	fmt.Println(witness.Line{At: time.Now().UnixNano(), Event: witness.Exit, OK: status == 0})
	os.Exit(status)
}
