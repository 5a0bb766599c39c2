package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/providers"
	"github.com/startline/startline/internal/images"
	"github.com/startline/startline/suites"
)

func upCommand() *cobra.Command {
	settings := suites.DefaultSettings()
	cmd := &cobra.Command{
		Use:   "up --kubeconfig FILE",
		Short: "Hold a cluster, with the witness image loaded, until interrupted",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options := settings.Cluster
			path := options.Kubeconfig
			if provider, _ := providers.Resolve(settings.Provider); path == "" || provider == providers.Existing {
				return errors.New("up starts a local or kind cluster, and needs --kubeconfig to name a new file for its credentials")
			}
			if file, err := os.Stat(path); err == nil && file.Size() > 0 {
				return fmt.Errorf("%s exists, and up never overwrites a kubeconfig: remove it, or name another", path)
			}
			options.Kubeconfig = ""
			c, err := providers.Start(cmd.Context(), settings.Provider, options)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, c.Close()) }()
			if err := writeKubeconfig(c, path); err != nil {
				return err
			}
			defer os.Remove(path)
			fmt.Fprintf(cmd.OutOrStdout(), "Ready: KUBECONFIG=%s, witness image %s. Interrupt to remove it.\n", path, c.Info().WitnessImage)
			select {
			case <-cmd.Context().Done():
				return nil
			case err := <-c.Crashed():
				return err
			}
		},
	}
	cmd.Flags().StringVar(&settings.Cluster.LogDir, "logs", "", "a `folder` for the components' logs")
	return withSettings(cmd, &settings, settings.ClusterFlags())
}

// writeKubeconfig makes the file appear whole, and readable only by its owner.
func writeKubeconfig(c cluster.Cluster, path string) error {
	draft := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := clientcmd.WriteToFile(*cluster.Kubeconfig(c), draft); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func prepareCommand() *cobra.Command {
	settings := suites.DefaultSettings()
	cmd := &cobra.Command{
		Use:   "prepare [SUITE...]",
		Short: "Build the components now: a cold build outlasts go test's timeout",
		RunE: func(cmd *cobra.Command, names []string) error {
			chosen, err := suites.Named(names...)
			if err != nil {
				return err
			}
			if err := providers.Prepare(cmd.Context(), settings.Provider, settings.Cluster); err != nil {
				return err
			}
			return suites.Prepare(cmd.Context(), settings, chosen...)
		},
	}
	return withSettings(cmd, &settings, settings.Flags())
}

func cleanCommand() *cobra.Command {
	settings := suites.DefaultSettings()
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Remove what killed runs left behind, and spare live ones",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return providers.Clean(cmd.Context(), settings.Provider, settings.Cluster, cmd.OutOrStdout())
		},
	}
	return withSettings(cmd, &settings, settings.ClusterFlags())
}

func pushCommand() *cobra.Command {
	settings := suites.DefaultSettings()
	var files []string
	cmd := &cobra.Command{
		Use:   "push [SUITE...] --image-repository REPOSITORY",
		Short: "Push the witness and the test images, for an existing cluster to pull",
		RunE: func(cmd *cobra.Command, names []string) error {
			if settings.Cluster.ImageRepository == "" {
				return errors.New("push needs --image-repository")
			}
			chosen, _, err := choose(names, files)
			if err != nil {
				return err
			}
			var sizes []int64
			for _, suite := range chosen {
				for _, scenario := range suite.Scenarios(settings) {
					for _, c := range scenario.Cases() {
						sizes = append(sizes, int64(c.ImageSize), int64(c.InitImageSize))
					}
				}
			}
			slices.Sort(sizes)
			sizes = slices.DeleteFunc(slices.Compact(sizes), func(size int64) bool { return size == 0 })
			return images.Push(cmd.Context(), settings.Cluster.ImageRepository, sizes, cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringArrayVarP(&files, "file", "f", nil, fileUsage)
	return withSettings(cmd, &settings, settings.Flags())
}
