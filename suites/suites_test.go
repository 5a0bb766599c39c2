package suites_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/startline/startline/suites"
)

var (
	settings = suites.DefaultSettings()
	file     = flag.String("f", os.Getenv("STARTLINE_FILE"), "a scenario `file` to run in place of the catalogue")
)

func TestMain(m *testing.M) {
	// go test runs in the package's folder, but users give paths from the checkout's root.
	if err := os.Chdir(".."); err != nil {
		panic(err)
	}
	flags := settings.Flags()
	if err := suites.ReadEnvironment(flags); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	// A library has put a -kubeconfig of its own among the program's flags.
	flag.CommandLine.VisitAll(func(f *flag.Flag) {
		if flags.Lookup(f.Name) == nil {
			flags.Var(f.Value, f.Name, f.Usage)
		}
	})
	flag.CommandLine = flags
	flags.Init(filepath.Base(os.Args[0]), flag.ExitOnError)
	os.Exit(m.Run())
}

// TestSuites is the entry point of `go test`:
//
//	go test ./suites -run TestSuites/sli/sli.init-excluded -kubelet v1.36.8
func TestSuites(t *testing.T) {
	chosen := suites.All()
	if *file != "" {
		var err error
		chosen, err = suites.Load(*file)
		require.NoError(t, err)
		settings.Arguments = []string{"-f", *file}
	}
	suites.Test(t, settings, chosen...)
}
