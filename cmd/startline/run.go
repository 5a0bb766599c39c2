package main

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/startline/startline/evidence"
	"github.com/startline/startline/reports"
	"github.com/startline/startline/results"
	"github.com/startline/startline/suites"
)

// withSettings gives a command some flags of the settings, and their variables.
func withSettings(cmd *cobra.Command, settings *suites.Settings, flags *flag.FlagSet) *cobra.Command {
	cmd.Flags().AddGoFlagSet(flags)
	badVariables := suites.ReadEnvironment(flags)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		settings.Progress, settings.Cluster.Progress = cmd.ErrOrStderr(), cmd.ErrOrStderr()
		return badVariables
	}
	return cmd
}

// choose returns the named suites and those of the files, and the arguments that name them.
func choose(names, files []string) (chosen []suites.Suite, arguments []string, err error) {
	if len(names) > 0 || len(files) == 0 {
		chosen, err = suites.Named(names...)
	}
	arguments = append(arguments, names...)
	for _, file := range files {
		loaded, loadErr := suites.Load(file)
		chosen, arguments, err = append(chosen, loaded...), append(arguments, "-f", file), errors.Join(err, loadErr)
	}
	return chosen, arguments, err
}

const fileUsage = "a scenario `file`, or a manifest of a Pod, Deployment or Job; may be repeated"

func runCommand() *cobra.Command {
	settings := suites.DefaultSettings()
	var files []string
	var dryRun, verbose bool
	cmd := &cobra.Command{
		Use:   "run [SUITE...]",
		Short: "Start a cluster, run suites or scenario files on it, and judge them",
		RunE: func(cmd *cobra.Command, names []string) error {
			chosen, arguments, err := choose(names, files)
			if err != nil {
				return err
			}
			settings.Arguments = arguments
			if dryRun {
				return printPlan(cmd.OutOrStdout(), settings, chosen)
			}
			if err := suites.Prepare(cmd.Context(), settings, chosen...); err != nil {
				return err
			}
			runner, err := suites.Start(cmd.Context(), settings)
			if err != nil {
				return err
			}
			for _, suite := range chosen {
				_, _ = runner.Run(suite) // The result says why a suite stopped.
			}
			result, err := runner.Finish()
			if err == nil {
				err = reports.AppendStepSummary(filepath.Join(runner.Dir, reports.MarkdownFile))
			}
			return conclude(cmd, runner.Dir, result, verbose, err)
		},
	}
	cmd.Flags().StringArrayVarP(&files, "file", "f", nil, fileUsage)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list the cases and the expected time, and start nothing")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "print every verdict and measure")
	return withSettings(cmd, &settings, settings.Flags())
}

func checkCommand() *cobra.Command {
	var known string
	var strict, verbose bool
	cmd := &cobra.Command{
		Use:   "check DIR",
		Short: "Judge a run's evidence again, with no cluster, and rewrite its reports",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := evidence.Load(args[0])
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("strict") {
				run.Header.Strict = strict
			}
			result, err := suites.Judge(run, known)
			if err != nil {
				return err
			}
			return conclude(cmd, args[0], result, verbose, reports.Write(args[0], result))
		},
	}
	cmd.Flags().StringVar(&known, "known", "", "a `file` that replaces the list of known defects (default: as in the run)")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on known defects too (default: as in the run)")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "print every verdict and measure")
	return cmd
}

func conclude(cmd *cobra.Command, dir string, result *results.Result, verbose bool, err error) error {
	reports.Summary(cmd.OutOrStdout(), result, verbose)
	if err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), "Report:", filepath.Join(dir, reports.HTMLFile))
	}
	return outcome(cmd, result.ExitStatus(), err)
}
