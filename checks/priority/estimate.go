package priority

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/startline/startline/checks"
	"github.com/startline/startline/evidence"
)

// valuesOf returns a statistic of each reboot, for the case that leads its peers.
func valuesOf(c *evidence.Case, of statistic) []float64 {
	if !leads(c) {
		return nil
	}
	var values []float64
	for _, r := range rebootsOf(c) {
		if value := of(r); !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	return values
}

// estimate is a mean over reboots, with Student's 95% interval. The pods of one
// reboot compete for one node, so they are no independent samples.
type estimate struct {
	n      int
	mean   float64
	bounds checks.Interval
}

func estimateOf(c *evidence.Case, of statistic) estimate {
	values := valuesOf(c, of)
	mean, deviation := stat.MeanStdDev(values, nil)
	e := estimate{n: len(values), mean: mean, bounds: checks.Interval{Lo: math.Inf(-1), Hi: math.Inf(1)}}
	if n := float64(e.n); n > 1 {
		margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdErr(deviation, n)
		e.bounds = checks.Interval{Lo: mean - margin, Hi: mean + margin}
	}
	return e
}

func (e estimate) String() string {
	switch e.n {
	case 0:
		return "not known"
	case 1:
		return fmt.Sprintf("%+.2f (one reboot gives no interval)", e.mean)
	default:
		return fmt.Sprintf("%+.2f (95%% interval %+.2f to %+.2f, %d reboots)", e.mean, e.bounds.Lo, e.bounds.Hi, e.n)
	}
}
