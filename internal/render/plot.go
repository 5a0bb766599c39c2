package render

import (
	"fmt"
	"html"
	"html/template"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Chart is a drawn [Plot].
type Chart struct {
	Title, Caption string
	SVG            template.HTML
	Legend         []LegendEntry
}

// LegendEntry says what an ink stands for.
type LegendEntry struct {
	Ink  Ink
	Name string
}

// Point is a place in a plot.
type Point = plotter.XY

// Ink is a colour variable of page.css, so that a chart follows the page's theme.
type Ink string

// The inks.
const (
	Blue   Ink = "blue"
	Orange Ink = "orange"
	Teal   Ink = "teal"
	Purple Ink = "purple"
	Pink   Ink = "pink"
	Olive  Ink = "olive"
	Band   Ink = "band"
	Red    Ink = Ink(Bad)
	Green  Ink = Ink(Good)
	Grey   Ink = Ink(Quiet)

	textInk Ink = "muted"
	ruleInk Ink = "rule"
)

// Palette holds the inks for series that have no meaning of their own.
var Palette = []Ink{Blue, Orange, Teal, Purple, Pink, Olive}

var inks = append([]Ink{Band, Red, Green, Grey, textInk, ruleInk}, Palette...)

// placeholder is a colour that stands for the ink until the SVG is themed.
func (i Ink) placeholder() color.RGBA {
	return color.RGBA{R: 1, G: uint8(slices.Index(inks, i)), A: 255}
}

var themeSVG = func() *strings.Replacer {
	var pairs []string
	for _, ink := range inks {
		pairs = append(pairs, fmt.Sprintf(":#01%02X00", ink.placeholder().G), ":var(--"+string(ink)+")")
	}
	return strings.NewReplacer(pairs...)
}()

const plotWidth = 440

var plotFont = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 11}

// Plot is a chart being drawn. Both axes are in seconds until they are told otherwise.
type Plot struct {
	plot   *plot.Plot
	legend []LegendEntry
}

// NewPlot returns an empty plot with a grid.
func NewPlot(xLabel, yLabel string) *Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = plotFont, textInk.placeholder()
		axis.Tick.Label.Font, axis.Tick.Label.Color = plotFont, textInk.placeholder()
		axis.Width, axis.Tick.Width, axis.Tick.Length, axis.Label.Padding = 0, 0, 0, 4
		axis.Tick.Marker = plot.TickerFunc(linearTicks)
	}
	rule := draw.LineStyle{Color: ruleInk.placeholder(), Width: 0.75}
	p.Add(&plotter.Grid{Vertical: rule, Horizontal: rule})
	return &Plot{plot: p}
}

// Include widens the axes to take in a point.
func (p *Plot) Include(point Point) { p.plot.Add(&plotter.Line{XYs: plotter.XYs{point}}) }

// Explain adds an entry to the legend, once.
func (p *Plot) Explain(ink Ink, name string) {
	if entry := (LegendEntry{ink, name}); !slices.Contains(p.legend, entry) {
		p.legend = append(p.legend, entry)
	}
}

// Line joins points.
func (p *Plot) Line(ink Ink, points ...Point) {
	p.plot.Add(&plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: ink.placeholder(), Width: 1.6}})
}

// Guide draws a dashed line to judge the data by.
func (p *Plot) Guide(ink Ink, from, to Point) {
	style := draw.LineStyle{Color: ink.placeholder(), Width: 1, Dashes: []vg.Length{4, 3}}
	p.plot.Add(&plotter.Line{XYs: plotter.XYs{from, to}, LineStyle: style})
}

// Box fills the rectangle between two corners.
func (p *Plot) Box(ink Ink, a, b Point) {
	p.plot.Add(&plotter.Polygon{XYs: []plotter.XYs{{a, {X: b.X, Y: a.Y}, b, {X: a.X, Y: b.Y}}}, Color: ink.placeholder()})
}

// Dots marks points. Of those that would cover each other it draws one, so a
// chart stays small at any number of pods and still shows every outlier.
func (p *Plot) Dots(ink Ink, points ...Point) {
	const cells = 60
	xMin, xMax, yMin, yMax := plotter.XYRange(plotter.XYs(points))
	cell := func(v, low, high float64) int { return int((v - low) / max(high-low, 1e-9) * cells) }
	var taken [cells + 1][cells + 1]bool
	var kept plotter.XYs
	for _, point := range points {
		if spot := &taken[cell(point.X, xMin, xMax)][cell(point.Y, yMin, yMax)]; !*spot {
			*spot, kept = true, append(kept, point)
		}
	}
	p.plot.Add(&plotter.Scatter{XYs: kept, GlyphStyle: draw.GlyphStyle{Color: ink.placeholder(), Radius: 2.5, Shape: draw.CircleGlyph{}}})
}

// NamedDots marks points and explains them, if there are any.
func (p *Plot) NamedDots(ink Ink, name string, points []Point) {
	if len(points) > 0 {
		p.Dots(ink, points...)
		p.Explain(ink, name)
	}
}

// Chart draws the plot in the usual shape.
func (p *Plot) Chart(title, caption string) Chart { return p.chart(title, caption, 210) }

func (p *Plot) chart(title, caption string, height float64) Chart {
	canvas := vgsvg.New(plotWidth, vg.Length(height))
	p.plot.Draw(draw.New(canvas))
	var file strings.Builder
	_, _ = canvas.WriteTo(&file) // A Builder cannot fail.

	// The page needs no XML prolog, and sizes the chart itself.
	_, drawing, _ := strings.Cut(file.String(), "<g")
	svg := fmt.Sprintf(`<svg viewBox="0 0 %d %g" role="img" aria-label="%s"><g%s`,
		plotWidth, height, html.EscapeString(title), themeSVG.Replace(drawing))
	return Chart{title, caption, template.HTML(svg), p.legend}
}
