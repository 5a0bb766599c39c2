package render

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Rows is a plot of labelled rows, from the top down, that share an x axis.
// Each label stands above its row, which leaves a phone the whole width for data.
type Rows struct {
	*Plot
	// depth is the height used so far. One unit of y is one point on the page.
	depth float64
}

// NewRows returns a plot with no rows.
func NewRows(xLabel string) *Rows {
	p := NewPlot(xLabel, "")
	p.plot.Y.Tick.Marker = plot.ConstantTicks{}
	p.Include(Point{})
	return &Rows{Plot: p}
}

// Next adds a row, and returns the y of its top and of its bottom.
func (r *Rows) Next(label string, height float64) (top, bottom float64) {
	const labelHeight, gap = 15, 6
	r.depth += labelHeight
	r.plot.Add(rowLabel{label, -r.depth + 4})
	top = -r.depth
	r.depth += height + gap
	return top, top - height
}

// Rule draws a guide down through the rows so far.
func (r *Rows) Rule(ink Ink, x float64) { r.Guide(ink, Point{X: x}, Point{X: x, Y: -r.depth}) }

// Chart draws the rows.
func (r *Rows) Chart(title, caption string) Chart {
	const axisHeight = 36
	r.Include(Point{Y: -r.depth})
	return r.chart(title, caption, r.depth+axisHeight)
}

// rowLabel starts at the plot's left edge whatever its x range, unlike the library's labels.
type rowLabel struct {
	text string
	y    float64
}

func (l rowLabel) Plot(canvas draw.Canvas, p *plot.Plot) {
	style := text.Style{Color: textInk.placeholder(), Font: plotFont, Handler: plot.DefaultTextHandler}
	label := Line(l.text)
	if width, room := style.Width(label), canvas.Size().X; width > room {
		style.Font.Size *= room / width
	}
	_, toY := p.Transforms(&canvas)
	canvas.FillText(style, vg.Point{X: canvas.Min.X, Y: toY(l.y)}, label)
}
