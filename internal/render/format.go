package render

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/startline/startline/results"
	"github.com/startline/startline/workloads"
)

// Seconds formats a time to about three digits, in the unit that suits it.
func Seconds(s float64) string {
	switch size := math.Abs(s); {
	case size < 0.00995:
		return fmt.Sprintf("%.1f ms", s*1000)
	case size < 0.9995:
		return fmt.Sprintf("%.0f ms", s*1000)
	case size < 9.995:
		return fmt.Sprintf("%.2f s", s)
	default:
		return fmt.Sprintf("%.1f s", s)
	}
}

// Signed is [Seconds] for a difference.
func Signed(s float64) string {
	if s < 0 {
		return Seconds(s)
	}
	return "+" + Seconds(s)
}

// Value formats a value of a measure. All are times but those of ranks.
func Value(name workloads.Measure, value float64) string {
	if results.OfRanks(name) {
		return fmt.Sprintf("%.2f", value)
	}
	return Seconds(value)
}

// Quantile formats 0.99 as "p99".
func Quantile(q float64) string { return fmt.Sprintf("p%.6g", q*100) }

// Count formats "1 pod" or "3 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Titled returns a name followed by its case, if it has one: "startup [initContainers=3]".
func Titled[Name ~string](name Name, subject results.Subject) string {
	return Labelled(string(name), subject.Label())
}

// Labelled is [Titled] for a case's label.
func Labelled(name, label string) string {
	if label == "" {
		return name
	}
	return name + " [" + label + "]"
}

// Gates formats feature gates as --feature-gates takes them.
func Gates(gates map[string]bool) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		pairs = append(pairs, fmt.Sprintf("%s=%t", name, gates[name]))
	}
	return strings.Join(pairs, ",")
}

// Line makes one line of any text, with no control characters for a terminal to obey.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Tone is how good a piece of news is. It is a CSS class and a terminal colour.
type Tone string

// The tones.
const (
	Good   Tone = "good"
	Bad    Tone = "bad"
	Unsure Tone = "unsure"
	Noted  Tone = "noted"
	Quiet  Tone = "quiet"
)

// VerdictTone returns the tone of a check's verdict.
func VerdictTone(verdict results.Verdict) Tone {
	switch verdict {
	case results.Pass:
		return Good
	case results.Fail:
		return Bad
	case results.Inconclusive:
		return Unsure
	case results.Known:
		return Noted
	default:
		return Quiet
	}
}

// Headline is the outcome of a command in a word and a sentence.
type Headline struct {
	Tone     Tone
	Word     string
	Sentence string
}

// NewHeadline returns the headline for an exit status.
func NewHeadline(status int, sentence string) Headline {
	switch status {
	case results.ExitOK:
		return Headline{Good, "PASS", sentence}
	case results.ExitFailed:
		return Headline{Bad, "FAIL", sentence}
	case results.ExitInconclusive:
		return Headline{Unsure, "INCONCLUSIVE", sentence}
	default:
		return Headline{Bad, "ERROR", sentence}
	}
}
