package workloads

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// outline writes each batch as its needs and the case of each pod.
func outline(batches []Batch) []string {
	var lines []string
	for _, b := range batches {
		line := fmt.Sprintf("%s/%s/%s ", b.Age, b.Pulls, b.Restart)
		for _, slot := range b.Pods {
			line += fmt.Sprint(slot.Case)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestPlanOrdersAndSplitsPods(t *testing.T) {
	s := Scenario{Pods: 5, Resident: 4, Matrix: Matrix{Sidecars: []int{0, 1}}}
	assert.Equal(t, []string{"// 010", "// 101", "// 0101"}, outline(s.Plan(1, false)))
	assert.Equal(t, []string{"// 0101010101"}, outline(s.Plan(3, false)))
	assert.Equal(t, []string{"// 00000", "// 11111"}, outline(s.Plan(3, true)))
	s.Order = Sequential
	assert.Equal(t, []string{"// 0000011111"}, outline(s.Plan(3, false)))
}

func TestOnlyASingleYoungPodStaysForTheSettledOnes(t *testing.T) {
	s := Scenario{Pods: 1, Matrix: Matrix{Probe: []Probe{Startup}, KubeletAge: []KubeletAge{Young, Settled}}}
	assert.True(t, s.Plan(1, false)[1].Beside)
	s.Resident = 1
	assert.False(t, s.Plan(1, false)[1].Beside)
	s.Pods, s.Resident = 2, 100
	assert.False(t, s.Plan(1, false)[1].Beside)
}

func TestPlanKeepsTheMeanRateInBursts(t *testing.T) {
	var due []time.Duration
	for _, slot := range (Scenario{Pods: 5, Rate: 4, Burst: 2}).Plan(1, false)[0].Pods {
		due = append(due, slot.Due)
	}
	assert.Equal(t, []time.Duration{0, 0, time.Second / 2, time.Second / 2, time.Second}, due)
}

func TestPlanGroupsCasesByWhatTheyNeed(t *testing.T) {
	s := Scenario{Pods: 1, Include: []Matrix{
		{ImageSize: []Bytes{MiB}, ImagePulls: []ImagePulls{Parallel}},
		{KubeletRestart: []Restart{Kill, NoRestart}},
		{Probe: []Probe{Startup}, KubeletAge: []KubeletAge{Settled, Young}},
	}}
	assert.Equal(t, []string{"young// 4", "settled// 23", "//kill 1", "/parallel/ 0"}, outline(s.Plan(1, false)))
}

func TestPlanGivesEveryPodWhatItsCaseNeeds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		s := Scenario{Pods: 1 + random.IntN(9), Resident: 1 + random.IntN(20)}
		for range 1 + random.IntN(4) {
			s.Include = append(s.Include, Matrix{
				ImageSize:      []Bytes{0, MiB}[random.IntN(3):],
				KubeletAge:     []KubeletAge{Young, Settled}[random.IntN(3):],
				ImagePulls:     []ImagePulls{Serial, Parallel}[random.IntN(3):],
				KubeletRestart: []Restart{NoRestart, Kill}[random.IntN(3):],
			})
		}
		cases, nodes := s.Cases(), 1+random.IntN(3)
		planned := make([]int, len(cases))
		for _, b := range s.Plan(nodes, random.IntN(2) == 0) {
			require.NotEmpty(t, b.Pods)
			require.LessOrEqual(t, len(b.Pods), s.Resident*nodes)
			for _, slot := range b.Pods {
				c := cases[slot.Case]
				planned[slot.Case]++
				require.Equal(t, c.Restarts(), b.Restart != "")
				require.Contains(t, []KubeletAge{"", b.Age}, c.KubeletAge)
				require.Contains(t, []ImagePulls{"", b.Pulls}, c.ImagePulls)
				if c.Pulls() {
					require.Equal(t, c.ImagePulls == Parallel, b.Pulls == Parallel)
				}
			}
		}
		for _, n := range planned {
			require.Equal(t, s.Pods, n)
		}
	}
}

func TestCaseExpected(t *testing.T) {
	for seconds, c := range map[float64]Case{
		0:  {},
		4:  {SchedulingGate: 4 * second},
		9:  {InitContainers: 3, InitRuntime: 2 * second},
		2:  {ImageSize: 10 * MiB},
		72: {ImageSize: 10 * MiB, PullFailures: 3},
		25: {Probe: Startup, ProbeInitialDelay: 5 * second, ProbePeriod: 20 * second},
		27: {Probe: AllProbes, WarmUp: 7 * second},
	} {
		assert.InDelta(t, seconds, c.withDefaults().Expected().Seconds(), 1e-6, "%+v", c)
	}
	assert.Zero(t, Case{ImageSize: MiB, ImageCache: Cached}.withDefaults().Expected())
}

func TestBatchExpectedCountsThePullQueue(t *testing.T) {
	expected := func(nodes int, cache ImageCache, pulls ImagePulls) time.Duration {
		s := Scenario{Pods: 5, Burst: 5, Matrix: Matrix{ImageSize: []Bytes{MiB}, ImageCache: []ImageCache{cache}, ImagePulls: []ImagePulls{pulls}}}
		return s.Plan(nodes, false)[0].Expected(s.Cases(), nodes)
	}
	assert.Equal(t, 10*time.Second, expected(1, Cold, Serial))
	assert.Equal(t, 6*time.Second, expected(2, Cold, Serial))
	assert.Equal(t, 2*time.Second, expected(1, Cold, Parallel))
	assert.Equal(t, 4*time.Second, expected(1, Shared, Serial))
}

func TestScenarioExpected(t *testing.T) {
	// Seven pods take 3 s to create, 1 s to start and 1 s to delete.
	const plain = 5
	probed := func(period Duration, age ...KubeletAge) Matrix {
		return Matrix{Probe: []Probe{Liveness}, ProbePeriod: []Duration{period}, KubeletAge: age}
	}
	for seconds, m := range map[float64]Matrix{
		plain:          {},
		plain + 3*5:    probed(5 * second),
		plain + 5 + 15: probed(5*second, Settled),
		plain + 60:     probed(60 * second),
		plain + 10 + 3: {KubeletRestart: []Restart{Kill}},
	} {
		assert.InDelta(t, seconds, Scenario{Pods: 7, Rate: 2, Matrix: m}.Expected(1).Seconds(), 0.01, "%+v", m)
	}
}

func BenchmarkPlan150000(b *testing.B) {
	s := Scenario{Pods: 50_000, Matrix: Matrix{InitContainers: []int{0, 1, 3}}}
	for b.Loop() {
		s.Plan(1000, false)
	}
}
