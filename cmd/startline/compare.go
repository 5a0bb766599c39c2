package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/startline/startline/internal/compare"
	"github.com/startline/startline/internal/rundir"
	"github.com/startline/startline/internal/trend"
	"github.com/startline/startline/reports"
	"github.com/startline/startline/results"
	"github.com/startline/startline/suites"
)

// comparedBy gives the suites that test what a flag changes. Any other flag
// changes the node.
var comparedBy = map[string][]string{
	"kueue": {"gates"}, "kueue-config": {"gates"},
	"node-readiness-controller": {"readiness"}, "node-readiness-crd": {"readiness"},
}

var nodeSuites = []string{"slo", "sli"}

// sharedFlags set the load or the method, which must be the same on both sides.
var sharedFlags = []string{"provider", "nodes", "simulated", "profile", "out", "seed", "slo-pods", "slo-rate"}

func compareCommand() *cobra.Command {
	settings := suites.DefaultSettings()
	duel := suites.Duel{Extensions: 2}
	var options compare.Options
	var baseFlags, headFlags, files []string
	var verbose bool
	cmd := &cobra.Command{
		Use:   "compare --base FLAG=VALUE --head FLAG=VALUE [SUITE...] | compare DIR DIR",
		Short: "Say whether one build is as right and as fast as another",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(baseFlags)+len(headFlags) == 0 {
				return compareStored(cmd, args, settings.Out, options, verbose)
			}
			if len(args)+len(files) == 0 {
				args = suitesFor(slices.Concat(baseFlags, headFlags))
			}
			var err, baseErr, headErr error
			duel.Suites, settings.Arguments, err = choose(args, files)
			duel.Base, baseErr = side(settings, "--base", baseFlags)
			duel.Head, headErr = side(settings, "--head", headFlags)
			if err := errors.Join(err, baseErr, headErr); err != nil {
				return err
			}
			// Each look spends its share of the false alarms, so their number is fixed here.
			duel.Out, options.Paired, options.Looks = settings.Out, true, 1+duel.Extensions
			duel.Settled = func(base, head *results.Result) bool {
				comparison, err := compare.Results(base, head, options)
				return err != nil || comparison.Settled()
			}
			dir, base, head, err := duel.Run(cmd.Context())
			if base == nil {
				return err
			}
			comparison, refusal := compare.Results(base, head, options)
			if refusal != nil {
				return errors.Join(err, refusal)
			}
			return concludeComparison(cmd, dir, comparison, verbose, err)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&baseFlags, "base", nil, "a `FLAG=VALUE` of run for the base only, such as kubelet=v1.36.8; may be repeated")
	flags.StringArrayVar(&headFlags, "head", nil, "a `FLAG=VALUE` of run for the head only; may be repeated")
	flags.StringArrayVarP(&files, "file", "f", nil, fileUsage)
	flags.IntVar(&duel.Pairs, "pairs", compare.MinPairs, "the pairs of rounds; half as many again are added, up to twice, while they settle nothing")
	flags.Float64Var(&options.SmallestEffect, "smallest-effect", compare.DefaultSmallestEffect, "the least change that matters, as a fraction of the base")
	flags.BoolVarP(&verbose, "verbose", "v", false, "print the measures that have no verdict too")
	return withSettings(cmd, &settings, settings.Flags())
}

func splitFlag(pair string) (name, value string, ok bool) {
	return strings.Cut(strings.TrimLeft(pair, "-"), "=")
}

func suitesFor(pairs []string) []string {
	var names []string
	for _, pair := range pairs {
		name, _, _ := splitFlag(pair)
		if only, ok := comparedBy[name]; ok {
			names = append(names, only...)
		} else {
			names = append(names, nodeSuites...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// side returns the settings with one side's flags laid over them.
func side(settings suites.Settings, option string, pairs []string) (suites.Settings, error) {
	flags := settings.Flags()
	for _, pair := range pairs {
		name, value, ok := splitFlag(pair)
		switch {
		case !ok || flags.Lookup(name) == nil:
			return settings, fmt.Errorf("%s %s: expected a flag of run and its value, such as kubelet=v1.36.8", option, pair)
		case slices.Contains(sharedFlags, name):
			return settings, fmt.Errorf("%s %s: both sides must have the same --%s", option, pair, name)
		}
		if err := flags.Set(name, value); err != nil {
			return settings, fmt.Errorf("%s %s: %w", option, pair, err)
		}
	}
	return settings, nil
}

func compareStored(cmd *cobra.Command, dirs []string, out string, options compare.Options, verbose bool) error {
	if len(dirs) != 2 {
		return errors.New("compare needs --base or --head, or else the folders of two runs")
	}
	base, baseErr := results.Load(dirs[0])
	head, headErr := results.Load(dirs[1])
	if err := errors.Join(baseErr, headErr); err != nil {
		return err
	}
	comparison, err := compare.Results(base, head, options)
	if err != nil {
		return err
	}
	dir, err := rundir.Make(out)
	if err != nil {
		return err
	}
	return concludeComparison(cmd, dir, comparison, verbose, nil)
}

func concludeComparison(cmd *cobra.Command, dir string, comparison *compare.Comparison, verbose bool, err error) error {
	comparison.Summary(cmd.OutOrStdout(), verbose)
	unwritten := comparison.Write(dir)
	if unwritten == nil {
		fmt.Fprintln(cmd.OutOrStdout(), "Report:", filepath.Join(dir, compare.HTMLFile))
		unwritten = reports.AppendStepSummary(filepath.Join(dir, compare.MarkdownFile))
	}
	return outcome(cmd, comparison.ExitStatus(), errors.Join(err, unwritten))
}

func trendCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "trend DIR...",
		Short: "Chart the history of the runs in some folders, and find where it changed",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			history, err := trend.Read(dirs...)
			if err != nil {
				return err
			}
			history.Summary(cmd.OutOrStdout())
			dir, err := rundir.Make(out)
			if err != nil {
				return err
			}
			if err = history.Write(dir); err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Report:", filepath.Join(dir, trend.HTMLFile))
				err = reports.AppendStepSummary(filepath.Join(dir, trend.MarkdownFile))
			}
			return outcome(cmd, history.ExitStatus(), err)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the `folder` for the page (default: a new one under $ARTIFACTS, else under _artifacts)")
	return cmd
}
