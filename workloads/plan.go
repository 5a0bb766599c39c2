package workloads

import (
	"cmp"
	"slices"
	"time"
)

// Batch is the pods that share the nodes between two scrapes, and the state
// that the kubelets must be in for them.
type Batch struct {
	Pods  []Slot
	Age   KubeletAge
	Pulls ImagePulls
	// Restart and When are empty if the pods live through no restart.
	Restart Restart
	When    RestartWhen
	// Beside says that the batch before was a single young pod, which may stay.
	Beside bool
}

// Slot is one pod of a batch.
type Slot struct {
	// Case is an index into [Scenario.Cases].
	Case int
	// Due is when to create the pod, from the batch's first create.
	Due time.Duration
}

// Plan divides the scenario's pods into batches, in the order in which to run
// them. Cases run side by side unless they need different things of the
// kubelet, or caseByCase is set.
func (s Scenario) Plan(nodes int, caseByCase bool) []Batch {
	s = s.WithDefaults()
	var batches []Batch
	for _, g := range groupCases(s.Cases(), caseByCase) {
		pods := s.creationOrder(g.cases)
		parts := ceilDiv(len(pods), s.Resident*max(nodes, 1))
		for part := range parts {
			batch := g.needs
			batch.Pods = s.schedule(pods[part*len(pods)/parts : (part+1)*len(pods)/parts])
			if len(batches) > 0 && len(batch.Pods) < s.Resident {
				last := batches[len(batches)-1]
				batch.Beside = last.Age == Young && len(last.Pods) == 1 && batch.Age == Settled && batch.Restart == "" && batch.Pulls == ""
			}
			batches = append(batches, batch)
		}
	}
	return batches
}

// creationOrder returns the case of each pod.
func (s Scenario) creationOrder(cases []int) []int {
	pods := slices.Repeat(cases, s.Pods)
	if s.Order == Sequential {
		slices.Sort(pods)
	}
	return pods
}

func (s Scenario) schedule(pods []int) []Slot {
	slots := make([]Slot, len(pods))
	for i, c := range pods {
		firstOfBurst := i - i%s.Burst
		slots[i] = Slot{Case: c, Due: time.Duration(float64(firstOfBurst) * float64(time.Second) / s.Rate)}
	}
	return slots
}

// group is cases that can run side by side.
type group struct {
	needs Batch
	cases []int
}

func groupCases(cases []Case, caseByCase bool) []*group {
	var groups []*group
	for _, i := range placingOrder(cases) {
		c := cases[i]
		at := -1
		if !caseByCase {
			at = slices.IndexFunc(groups, func(g *group) bool { return g.admits(c) })
		}
		if at < 0 {
			at, groups = len(groups), append(groups, &group{})
		}
		groups[at].add(i, c)
	}
	for _, g := range groups {
		slices.Sort(g.cases)
	}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(slices.Compare(a.turn(), b.turn()), a.cases[0]-b.cases[0])
	})
	return groups
}

// placingOrder has the cases that name no age come last, and so join the
// settled ones. A kubelet is young for only a period, which they should not use up.
func placingOrder(cases []Case) []int {
	order := make([]int, len(cases))
	for i := range order {
		order[i] = i
	}
	rank := func(i int) int { return slices.Index([]KubeletAge{Settled, Young, ""}, cases[i].KubeletAge) }
	slices.SortStableFunc(order, func(a, b int) int { return rank(a) - rank(b) })
	return order
}

// admits keeps parallel pulls to the cases that ask for them: they would
// change another case's pulls, and take a kubelet restart to set up.
func (g *group) admits(c Case) bool {
	return g.needs.Restart == c.restart() && g.needs.When == c.RestartWhen &&
		(g.needs.Pulls == Parallel) == (c.ImagePulls == Parallel) &&
		(g.needs.Age == c.KubeletAge || g.needs.Age == "" || c.KubeletAge == "")
}

func (g *group) add(index int, c Case) {
	g.cases = append(g.cases, index)
	g.needs = Batch{
		Age:     cmp.Or(g.needs.Age, c.KubeletAge),
		Pulls:   cmp.Or(g.needs.Pulls, c.ImagePulls),
		Restart: c.restart(),
		When:    c.RestartWhen,
	}
}

// turn orders groups so that the kubelet ages while others run: whatever
// restarts it, as parallel pulls do, comes after those that need it settled.
func (g *group) turn() []int {
	age := slices.Index([]KubeletAge{Young, "", Settled}, g.needs.Age)
	if g.needs.Restart != "" {
		age = -age
	}
	return []int{count(g.needs.Pulls == Parallel), count(g.needs.Restart != ""), age}
}

func (c Case) restart() Restart {
	if c.Restarts() {
		return c.KubeletRestart
	}
	return ""
}

// count returns how many of the conditions hold.
func count(conditions ...bool) int {
	n := 0
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
