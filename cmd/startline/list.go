package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/startline/startline/internal/known"
	"github.com/startline/startline/internal/rundir"
	"github.com/startline/startline/suites"
)

func listCommand() *cobra.Command {
	var defects bool
	cmd := &cobra.Command{
		Use:   "list [SUITE...]",
		Short: "List the suites and their checks",
		RunE: func(cmd *cobra.Command, names []string) error {
			if defects {
				_, err := cmd.OutOrStdout().Write(known.Text())
				return err
			}
			chosen, err := suites.Named(names...)
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, suite := range chosen {
				fmt.Fprintf(table, "%s: %s\n", suite.Name, suite.Summary)
				for _, check := range suite.Checks() {
					fmt.Fprintf(table, "  %s\t%s\n", check.ID, check.Summary)
				}
			}
			return cmp.Or(err, table.Flush())
		},
	}
	cmd.Flags().BoolVar(&defects, "known", false, "print the list of known defects instead, as a file for run --known")
	return cmd
}

func printPlan(w io.Writer, settings suites.Settings, chosen []suites.Suite) error {
	if err := settings.Validate(chosen); err != nil {
		return err
	}
	var total time.Duration
	for _, suite := range chosen {
		scenarios := suite.Scenarios(settings)
		if len(scenarios) == 0 {
			fmt.Fprintf(w, "%s: a controller's suite, whose time is not estimated\n", suite.Name)
		}
		for _, scenario := range scenarios {
			cases, expected := scenario.Cases(), scenario.Expected(settings.Cluster.Nodes)
			total += expected
			fmt.Fprintf(w, "%s, scenario %s: %d × %d pods, about %s\n",
				suite.Name, scenario.Name, len(cases), scenario.WithDefaults().Pods, expected.Round(time.Second))
			for _, c := range cases {
				fmt.Fprintf(w, "  %s\n", cmp.Or(c.Params.String(), "(no parameters)"))
			}
			for _, note := range scenario.Notes {
				fmt.Fprintf(w, "  note: %s\n", note)
			}
		}
	}
	_, err := fmt.Fprintf(w, "Expected time: about %s, once the cluster is up\n", total.Round(time.Second))
	return err
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print startline's version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "startline", rundir.Version()) },
	}
}
