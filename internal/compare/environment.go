package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
)

// changes collects sentences such as "kubelet: v1.34.3 → v1.37.2".
type changes []string

func (c *changes) add(name, before, after string) {
	if before != after {
		*c = append(*c, fmt.Sprintf("%s: %s → %s", name, cmp.Or(before, "none"), cmp.Or(after, "none")))
	}
}

func (c *changes) addTestbed(before, after results.Environment) {
	c.add("provider", before.Provider, after.Provider)
	c.add("nodes", strconv.Itoa(before.Nodes), strconv.Itoa(after.Nodes))
	c.add("simulated", strconv.FormatBool(before.Simulated), strconv.FormatBool(after.Simulated))
	c.add("machine", before.Machine.String(), after.Machine.String())
}

// EnvironmentChanges names each version, binary and setting that differs between two runs.
func EnvironmentChanges(before, after results.Environment) []string {
	var c changes
	was, is := components(before), components(after)
	all := maps.Clone(was)
	maps.Copy(all, is)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if was[name].Version != is[name].Version {
			c.add(name, was[name].Version, is[name].Version)
		} else {
			c.add(name+" binary", fmt.Sprintf("%.12s", was[name].SHA256), fmt.Sprintf("%.12s", is[name].SHA256))
		}
	}
	c.add("feature gates", render.Gates(before.FeatureGates), render.Gates(after.FeatureGates))
	if before.KubeletConfig != after.KubeletConfig {
		c = append(c, "the kubelet's configuration")
	}
	c.addTestbed(before, after)
	c.add("kernel", before.Machine.Kernel, after.Machine.Kernel)
	c.add("startline", before.Startline, after.Startline)
	return c
}

func components(env results.Environment) map[string]cluster.Component {
	all := map[string]cluster.Component{"kubelet": {Version: env.Kubelet}}
	maps.Copy(all, env.Components)
	return all
}

// checkComparable refuses runs that differ in more than what is under test.
func checkComparable(base, head *results.Result) error {
	var c changes
	c.addTestbed(base.Environment, head.Environment)
	if base.Incomplete == "" && head.Incomplete == "" {
		c.add("suites", suiteNames(base), suiteNames(head))
	}
	for _, b := range base.Suites {
		if h := head.Suite(b.Name); b.Workload != "" && h.Workload != "" {
			c.add("scenarios of suite "+b.Name, b.Workload, h.Workload)
		}
	}
	if len(c) > 0 {
		return fmt.Errorf("the runs cannot be compared, because they differ in %s", strings.Join(c, "; "))
	}
	return nil
}

func suiteNames(r *results.Result) string {
	var names []string
	for _, suite := range r.Suites {
		names = append(names, suite.Name)
	}
	slices.Sort(names)
	return strings.Join(names, ",")
}
