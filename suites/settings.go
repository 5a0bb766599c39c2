package suites

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/providers"
)

// Settings are the choices of a run. Start from [DefaultSettings].
type Settings struct {
	Provider string
	Cluster  cluster.Options
	Profile  Profile
	// Out is the run's folder; empty means a new one under $ARTIFACTS or _artifacts.
	Out string
	// Strict makes a known defect fail the run.
	Strict bool
	// Known is a file that replaces the list of known defects.
	Known string
	// Seed fixes all that is generated; 0 picks one.
	Seed uint64

	SLO       SLOSettings
	Gates     GatesSettings
	Readiness ReadinessSettings
	// PriorityOrder holds the kubelet to starting pods by priority after a reboot.
	PriorityOrder bool

	// Arguments are the suites and files of the command that repeats the run.
	Arguments []string
	// Progress, if set, is told what is going on.
	Progress io.Writer
}

// Profile is how much of each suite runs.
type Profile string

// The profiles.
const (
	Quick Profile = "quick"
	Full  Profile = "full"
)

// pick returns the value for a profile.
func pick[T any](profile Profile, quick, full T) T {
	if profile == Full {
		return full
	}
	return quick
}

// DefaultSettings returns the settings of a run with no flags.
func DefaultSettings() Settings {
	settings := Settings{Profile: Quick}
	settings.SLO = defaultSLO
	settings.Gates = defaultGates
	settings.Readiness = defaultReadiness
	return settings
}

// Flags returns a flag for each setting, whose default is its present value.
func (s *Settings) Flags() *flag.FlagSet {
	flags := s.ClusterFlags()
	flags.Var(&s.Profile, "profile", "how much of each suite to run: `quick` or full")
	flags.StringVar(&s.Out, "out", s.Out, "the run's `folder` (default: a new one under $ARTIFACTS, else under _artifacts)")
	flags.BoolVar(&s.Strict, "strict", s.Strict, "fail on known defects too")
	flags.StringVar(&s.Known, "known", s.Known, "a `file` that replaces the list of known defects")
	flags.Uint64Var(&s.Seed, "seed", s.Seed, "the seed of all that is generated (default: a new one)")
	for _, suite := range All() {
		if suite.flags != nil {
			suite.flags(flags, s)
		}
	}
	return flags
}

// ClusterFlags returns those of the flags that choose the cluster.
func (s *Settings) ClusterFlags() *flag.FlagSet {
	flags, c := flag.NewFlagSet("startline", flag.ContinueOnError), &s.Cluster
	flags.StringVar(&s.Provider, "provider", s.Provider, "the `name` local, kind or existing (default: local for root on Linux, else kind)")
	flags.StringVar(&c.Kubernetes, "kubernetes", c.Kubernetes, "the Kubernetes `version`, or a folder of its binaries")
	flags.StringVar(&c.Kubelet, "kubelet", c.Kubelet, "the kubelet's `version`, or its binary")
	flags.StringVar(&c.KubeletConfig, "kubelet-config", c.KubeletConfig, "a KubeletConfiguration `file` to lay over the provider's")
	flags.Var((*featureGates)(&c.FeatureGates), "feature-gates", "feature gates, as `Name=true,Other=false`")
	flags.StringVar(&c.Runc, "runc", c.Runc, "the OCI runtime's `binary`, or a wrapper around it")
	flags.StringVar(&c.NodeImage, "node-image", c.NodeImage, "kind's node `image`")
	flags.IntVar(&c.Nodes, "nodes", c.Nodes, "the number of nodes (default 1)")
	flags.BoolVar(&c.Simulated, "simulated", c.Simulated, "have KWOK play the nodes, with no kubelet")
	flags.Var((*list)(&c.LoadImages), "load-image", "local `images` or archives to put on each node, separated by commas")
	flags.StringVar(&c.Kubeconfig, "kubeconfig", c.Kubeconfig, "the kubeconfig `file` of an existing cluster")
	flags.StringVar(&c.Context, "context", c.Context, "the `name` of the context in it")
	flags.StringVar(&c.NodeSelector, "node-selector", c.NodeSelector, "the `labels` of the nodes to use in an existing cluster")
	flags.StringVar(&c.ImageRepository, "image-repository", c.ImageRepository, "the `repository` that an existing cluster pulls the test images from")
	return flags
}

// ReadEnvironment sets each flag from its variable, if that is set: --kubelet-config
// from STARTLINE_KUBELET_CONFIG. Call it before the flags are parsed, so that they win.
func ReadEnvironment(flags *flag.FlagSet) error {
	var problems []error
	flags.VisitAll(func(f *flag.Flag) {
		name := "STARTLINE_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := os.Getenv(name); value != "" {
			if err := f.Value.Set(value); err != nil {
				problems = append(problems, fmt.Errorf("%s=%q: %w", name, value, err))
			}
		}
	})
	return errors.Join(problems...)
}

// command returns the command line that repeats a run with these settings.
func (s Settings) command() string {
	words := append([]string{"startline", "run"}, s.Arguments...)
	defaults := new(DefaultSettings()).Flags()
	s.Flags().VisitAll(func(f *flag.Flag) {
		if value := f.Value.String(); f.Name != "out" && value != defaults.Lookup(f.Name).DefValue {
			words = append(words, "--"+f.Name+"="+value)
		}
	})
	return shellescape.QuoteCommand(words)
}

// Validate reports every mistake in the settings and the suites that can be
// found with no cluster.
func (s Settings) Validate(suites []Suite) error {
	_, unknownProvider := providers.Resolve(s.Provider)
	_, _, badList := readKnown(s.Known)
	problems := []error{unknownProvider, badList, s.Profile.Set(string(s.Profile))}
	if s.Cluster.Nodes < 0 {
		problems = append(problems, fmt.Errorf("--nodes is %d: expected at least 1", s.Cluster.Nodes))
	}
	if err := errors.Join(append(problems, s.SLO.validate())...); err != nil {
		return err
	}
	for i, suite := range suites {
		if slices.ContainsFunc(suites[:i], func(other Suite) bool { return other.Name == suite.Name }) {
			problems = append(problems, fmt.Errorf("two suites or scenarios are named %q: rename one", suite.Name))
		}
		for _, scenario := range suite.Scenarios(s) {
			if err := scenario.Validate(); err != nil {
				problems = append(problems, fmt.Errorf("suite %s: %w", suite.Name, err))
			}
		}
	}
	return errors.Join(problems...)
}

func (p *Profile) String() string { return string(*p) }

// Set implements [flag.Value].
func (p *Profile) Set(value string) error {
	profile := Profile(strings.ToLower(value))
	if profile != Quick && profile != Full {
		return fmt.Errorf("there is no profile %q: use %s or %s", value, Quick, Full)
	}
	*p = profile
	return nil
}

type featureGates map[string]bool

func (g *featureGates) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(*g)) {
		pairs = append(pairs, fmt.Sprintf("%s=%t", name, (*g)[name]))
	}
	return strings.Join(pairs, ",")
}

// Set copies the map, which the two sides of a comparison begin by sharing.
func (g *featureGates) Set(value string) error {
	gates := featureGates{}
	maps.Copy(gates, *g)
	for _, pair := range fields(value) {
		name, text, _ := strings.Cut(pair, "=")
		enabled, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			return fmt.Errorf("%q is not like Name=true or Name=false", pair)
		}
		gates[strings.TrimSpace(name)] = enabled
	}
	*g = gates
	return nil
}

type list []string

func (l *list) String() string { return strings.Join(*l, ",") }

func (l *list) Set(value string) error {
	*l = slices.Concat(*l, fields(value))
	return nil
}

func fields(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
}
