package stat

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSamplesNeeded(t *testing.T) {
	assert.Equal(t, []int{299, 473, 628, 59, 29, 5}, []int{
		SamplesNeeded(0.99, 0), SamplesNeeded(0.99, 1), SamplesNeeded(0.99, 2),
		SamplesNeeded(0.95, 0), SamplesNeeded(0.90, 0), SamplesNeeded(0.5, 0),
	})
}

func ramp(n int) []Interval {
	samples := make([]Interval, n)
	for i := range samples {
		samples[i] = Exactly(float64(i + 1))
	}
	return samples
}

func TestTooFewSamplesGiveNoUpperBound(t *testing.T) {
	assert.True(t, math.IsInf(QuantileBounds(ramp(58), 0.95).Hi, 1))
	assert.Equal(t, 59.0, QuantileBounds(ramp(59), 0.95).Hi)
	assert.Equal(t, 472.0, QuantileBounds(ramp(473), 0.99).Hi)
	assert.Equal(t, Interval{math.Inf(-1), math.Inf(1)}, QuantileBounds(nil, 0.5))
}

func TestBoundsHoldAtBothEndsOfEachSample(t *testing.T) {
	samples := ramp(5)
	for i := range samples {
		samples[i] = samples[i].Widen(0.5)
	}
	assert.Equal(t, Interval{0.5, 5.5}, QuantileBounds(samples, 0.5))
}

func TestEachBoundIsWrongAtMostOnceInTwenty(t *testing.T) {
	const trials, q = 4000, 0.9
	random := rand.New(rand.NewPCG(1, 2))
	var tooHigh, tooLow float64
	for range trials {
		samples := make([]Interval, 50)
		for i := range samples {
			samples[i] = Exactly(random.Float64())
		}
		if bounds := QuantileBounds(samples, q); bounds.Lo > q {
			tooHigh++
		} else if bounds.Hi < q {
			tooLow++
		}
	}
	for _, wrong := range []float64{tooHigh, tooLow} {
		assert.Less(t, wrong/trials, 1-Confidence)
		assert.Greater(t, wrong/trials, 0.01, "the bound is needlessly wide")
	}
}

func TestCoveredCountsAnOverlapOnce(t *testing.T) {
	assert.Equal(t, 6.0, Covered([]Interval{{5, 7}, {-1, 2}, {1, 3}, {5.5, 6}}))
	assert.Zero(t, Covered(nil))
}
