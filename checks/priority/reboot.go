package priority

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/checks/restart"
	"github.com/startline/startline/evidence"
	"github.com/startline/startline/workloads"
)

// peersOf returns the rebooted cases that differ from a case only in priority,
// and the case itself. It returns nothing if there are no others.
func peersOf(c *evidence.Case) []*evidence.Case {
	if !checks.Witnessed(c) || c.Spec.KubeletRestart != workloads.Reboot {
		return nil
	}
	var peers []*evidence.Case
	for _, other := range c.Suite.Cases {
		if other.Scenario == c.Scenario && maps.Equal(other.Spec.Params.With("priority", ""), c.Spec.Params.With("priority", "")) {
			peers = append(peers, other)
		}
	}
	if !slices.ContainsFunc(peers, func(peer *evidence.Case) bool { return peer.Spec.Priority != c.Spec.Priority }) {
		return nil
	}
	return peers
}

// leads reports whether a case has the highest priority among its peers.
func leads(c *evidence.Case) bool {
	peers := peersOf(c)
	return peers != nil && !slices.ContainsFunc(peers, func(peer *evidence.Case) bool { return peer.Spec.Priority > c.Spec.Priority })
}

// comeback is one pod's return from one reboot.
type comeback struct {
	pod      *evidence.Pod
	started  evidence.Time
	recovery checks.Sample
}

// reboot is the pods of some peers on one node, in the order in which their
// processes started after one reboot.
type reboot []comeback

// rebootsOf returns the reboots of a case and its peers, in order of time. It
// leaves out one after which a pod's start is not known, as the rest could not be ranked.
func rebootsOf(c *evidence.Case) []reboot {
	byFault := map[evidence.Fault]reboot{}
	for _, peer := range peersOf(c) {
		for _, pod := range peer.Pods {
			starts := pod.Witnessed(evidence.MainContainer, evidence.ProcessStart)
			for _, e := range pod.Episodes() {
				back := comeback{pod: pod, recovery: restart.Recovery(e)}
				if i, _ := slices.BinarySearch(starts, e.Up); i < len(starts) && starts[i] < e.Until {
					back.started = starts[i]
				}
				byFault[e.Fault] = append(byFault[e.Fault], back)
			}
		}
	}
	var reboots []reboot
	for _, fault := range slices.SortedFunc(maps.Keys(byFault), func(a, b evidence.Fault) int {
		return cmp.Or(cmp.Compare(a.Up, b.Up), cmp.Compare(a.Node, b.Node))
	}) {
		r := byFault[fault]
		slices.SortStableFunc(r, func(a, b comeback) int { return cmp.Compare(a.started, b.started) })
		if len(r) > 1 && r[0].started != 0 {
			reboots = append(reboots, r)
		}
	}
	return reboots
}

func startRanks(c *evidence.Case) []checks.Sample {
	ranks := map[*evidence.Pod][]checks.Sample{}
	for _, r := range rebootsOf(c) {
		for place, back := range r {
			sample := checks.Exact(float64(place) / float64(len(r)-1))
			sample.Pod = back.pod
			ranks[back.pod] = append(ranks[back.pod], sample)
		}
	}
	var samples []checks.Sample
	for _, pod := range c.Pods {
		samples = append(samples, ranks[pod]...)
	}
	return samples
}

// A statistic sums up one reboot. It is NaN for a reboot that cannot give it.
type statistic func(reboot) float64

// gain is the mean recovery of the lower priorities less that of the highest.
func (r reboot) gain() float64 {
	priority := func(back comeback) int32 { return back.pod.Spec().Priority }
	top := priority(slices.MaxFunc(r, func(a, b comeback) int { return cmp.Compare(priority(a), priority(b)) }))
	var highest, others []float64
	for _, back := range r {
		switch {
		case back.recovery.Censored:
			return math.NaN()
		case priority(back) == top:
			highest = append(highest, back.recovery.Value)
		default:
			others = append(others, back.recovery.Value)
		}
	}
	return stat.Mean(others, nil) - stat.Mean(highest, nil)
}

func (r reboot) byPriority() float64 {
	return r.correlation(func(pod *evidence.Pod) int64 { return -int64(pod.Spec().Priority) })
}

func (r reboot) byCreation() float64 {
	return r.correlation(func(pod *evidence.Pod) int64 { return int64(pod.Due) })
}

// correlation is Spearman's, of the start order with the order of a key. Pods
// with equal keys share the mean of their ranks.
func (r reboot) correlation(key func(*evidence.Pod) int64) float64 {
	keys := make([]int64, len(r))
	for i, back := range r {
		keys[i] = key(back.pod)
	}
	sorted := slices.Sorted(slices.Values(keys))
	places, ranks := make([]float64, len(r)), make([]float64, len(r))
	for i, k := range keys {
		first, _ := slices.BinarySearch(sorted, k)
		past, _ := slices.BinarySearch(sorted, k+1)
		places[i], ranks[i] = float64(i), float64(first+past-1)/2
	}
	return stat.Correlation(places, ranks, nil)
}
