package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
)

// machine makes rounds of 20 pods that take about 170 ms, with a long right tail.
type machine struct {
	// podSpread is about the standard deviation from pod to pod.
	podSpread float64
	// drift is how much slower everything gets from one round to the next.
	drift float64
	// outliers is the share of rounds that something else slows by 30 to 230 ms.
	outliers float64
}

func (m machine) round(random *rand.Rand, index int) float64 {
	pods := make([]float64, 20)
	for i := range pods {
		pods[i] = 0.170 + m.podSpread/0.6*(math.Exp(0.5*random.NormFloat64())-1)
	}
	slices.Sort(pods)
	level := stat.Mean(pods[2:18], nil) + 0.003*random.NormFloat64() + m.drift*float64(index)
	if random.Float64() < m.outliers {
		level += 0.030 + 0.2*random.Float64()
	}
	return level
}

// verdicts returns the share of each verdict in 1,000 comparisons that look after these numbers of pairs.
func (m machine) verdicts(t *testing.T, slowdown float64, looks ...int) map[Verdict]float64 {
	const trials = 1000
	random := rand.New(rand.NewPCG(1, 2))
	shares := map[Verdict]float64{}
	for range trials {
		var base, head []float64
		var c *Comparison
		for _, pairs := range looks {
			for i := len(base); i < pairs; i++ {
				first := random.IntN(2)
				base = append(base, m.round(random, 2*i+first))
				head = append(head, m.round(random, 2*i+1-first)+slowdown)
			}
			var err error
			c, err = Results(startupRun(base...), startupRun(head...), Options{Paired: true, Looks: len(looks)})
			require.NoError(t, err)
			if c.Settled() {
				break
			}
		}
		shares[c.Measures[0].Verdict] += 1.0 / trials
	}
	return shares
}

func TestCatchesTwentyMillisecondsWithFewFalseAlarms(t *testing.T) {
	for name, test := range map[string]struct {
		machine
		looks []int
	}{
		"steady, one look":   {machine{podSpread: 0.020}, []int{10}},
		"drift and outliers": {machine{podSpread: 0.030, drift: 0.001, outliers: 0.05}, []int{10, 15, 20}},
		"wide spread":        {machine{podSpread: 0.040, drift: 0.001}, []int{10, 15, 20}},
	} {
		t.Run(name, func(t *testing.T) {
			slower, equal := test.verdicts(t, 0.020, test.looks...), test.verdicts(t, 0, test.looks...)
			t.Logf("caught %.3f; of equal builds, false alarms %.3f and unchanged %.3f",
				slower[Regressed], equal[Regressed]+equal[Improved], equal[Unchanged])
			assert.GreaterOrEqual(t, slower[Regressed], 0.9)
			assert.LessOrEqual(t, slower[Unchanged], Alpha)
			assert.LessOrEqual(t, equal[Regressed]+equal[Improved], Alpha)
			assert.GreaterOrEqual(t, equal[Unchanged], 0.8)
		})
	}
}

// With this much noise nothing is ever within the smallest effect, so only alpha holds false alarms down.
func TestExtraLooksDoNotRaiseFalseAlarms(t *testing.T) {
	equal := machine{podSpread: 0.3, outliers: 0.1}.verdicts(t, 0, 10, 12, 14, 16, 18)
	assert.LessOrEqual(t, equal[Regressed]+equal[Improved], 2*Alpha)
}
