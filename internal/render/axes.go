package render

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"
)

// roundUp returns the least of ..., 0.5, 1, 2, 5, 10, ... that reaches a positive value.
func roundUp(value float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(value)))
	for _, digit := range []float64{1, 2, 5} {
		if digit*decade >= value {
			return digit * decade
		}
	}
	return 10 * decade
}

// linearTicks marks up to eight round times, where the library would often mark only two.
func linearTicks(low, high float64) (marks []plot.Tick) {
	step := roundUp(max((high-low)/7, 1e-6))
	for i := math.Ceil(low / step); i*step <= high && len(marks) < 8; i++ {
		marks = append(marks, plot.Tick{Value: i * step, Label: secondsLabel(i * step)})
	}
	return marks
}

func logTicks(low, high float64) (marks []plot.Tick) {
	spacing := max(1.5, math.Pow(high/low, 1.0/8))
	for value := roundUp(low); value <= high; value = roundUp(value * spacing) {
		marks = append(marks, plot.Tick{Value: value, Label: secondsLabel(value)})
	}
	return marks
}

func secondsLabel(s float64) string {
	switch size := math.Abs(s); {
	case size < 1e-9:
		return "0"
	case size < 0.9995:
		return fmt.Sprintf("%.4g ms", s*1000)
	default:
		return fmt.Sprintf("%.5g s", s)
	}
}

var percentTicks = plot.ConstantTicks{{Value: 0, Label: "0%"}, {Value: 0.25, Label: "25%"},
	{Value: 0.5, Label: "50%"}, {Value: 0.75, Label: "75%"}, {Value: 1, Label: "100%"}}

// PercentX makes the x axis a share from 0 to 1.
func (p *Plot) PercentX() { p.plot.X.Min, p.plot.X.Max, p.plot.X.Tick.Marker = 0, 1, percentTicks }

// PercentY makes the y axis a share from 0 to 1.
func (p *Plot) PercentY() { p.plot.Y.Min, p.plot.Y.Max, p.plot.Y.Tick.Marker = 0, 1, percentTicks }

// LogX makes the x axis logarithmic. Every x must be above zero.
func (p *Plot) LogX() {
	p.plot.X.Scale, p.plot.X.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
}

// CountX makes the x axis count from 1 to n.
func (p *Plot) CountX(n int) {
	var marks plot.ConstantTicks
	for i := 1; i <= n; i += n/10 + 1 {
		marks = append(marks, plot.Tick{Value: float64(i), Label: strconv.Itoa(i)})
	}
	p.plot.X.Tick.Marker = marks
}

// DatesX labels the x axis, which then counts runs from 0, with some of their dates.
func (p *Plot) DatesX(dates []time.Time) {
	var marks plot.ConstantTicks
	for i := len(dates) - 1; i >= 0; i -= len(dates)/5 + 1 {
		marks = append(marks, plot.Tick{Value: float64(i), Label: dates[i].UTC().Format("2 Jan 06")})
	}
	p.plot.X.Tick.Marker = marks
	p.plot.X.Min, p.plot.X.Max = 0, float64(len(dates)-1)
}
