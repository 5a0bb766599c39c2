// Package stat has the arithmetic behind verdicts: intervals for what cannot be
// seen exactly, and distribution-free bounds on quantiles.
package stat

import (
	"cmp"
	"fmt"
	"slices"
)

// Interval holds a value that is known only to lie between two ends.
type Interval struct{ Lo, Hi float64 }

// Exactly returns the interval that holds only x.
func Exactly(x float64) Interval { return Interval{x, x} }

// Plus returns the interval of a sum.
func (i Interval) Plus(other Interval) Interval { return Interval{i.Lo + other.Lo, i.Hi + other.Hi} }

// Sum returns the interval of the sum of many.
func Sum(intervals []Interval) (sum Interval) {
	for _, interval := range intervals {
		sum = sum.Plus(interval)
	}
	return sum
}

// Minus returns the interval of a difference.
func (i Interval) Minus(other Interval) Interval { return Interval{i.Lo - other.Hi, i.Hi - other.Lo} }

// Widen moves both ends outwards.
func (i Interval) Widen(by float64) Interval { return Interval{i.Lo - by, i.Hi + by} }

// Contains reports whether x is in the interval, ends included.
func (i Interval) Contains(x float64) bool { return i.Lo <= x && x <= i.Hi }

// Mid returns the middle.
func (i Interval) Mid() float64 { return (i.Lo + i.Hi) / 2 }

// Radius returns half the width.
func (i Interval) Radius() float64 { return (i.Hi - i.Lo) / 2 }

// String writes an interval of seconds: "2.54 s ±0.10".
func (i Interval) String() string { return fmt.Sprintf("%.2f s ±%.2f", i.Mid(), i.Radius()) }

// Covered returns the length of the union of spans, so that time in which two
// of them overlap counts once. It sorts spans.
func Covered(spans []Interval) float64 {
	slices.SortFunc(spans, func(a, b Interval) int { return cmp.Compare(a.Lo, b.Lo) })
	var length, end float64
	for i, span := range spans {
		if i == 0 || span.Lo > end {
			end = span.Lo
		}
		if span.Hi > end {
			length, end = length+span.Hi-end, span.Hi
		}
	}
	return length
}
