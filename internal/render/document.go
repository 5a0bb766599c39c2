package render

// Document is a report as plain data, so that the terminal, Markdown and the
// page all say the same thing. Its text is never markup.
type Document struct {
	Title    string
	Headline Headline
	// Warnings qualify everything else, such as "these nodes are simulated".
	Warnings []string
	// Tiles are the figures that the page shows under the headline.
	Tiles    []Tile
	Sections []Section
}

// Tile is a figure and what it counts.
type Tile struct {
	Tone         Tone
	Figure, Name string
}

// Section is a titled part of a document. An empty one is not shown.
type Section struct {
	Title string
	Tone  Tone
	Items []Item
	Table Table
	// Remark follows the section.
	Remark string
	// Folded sections start closed in Markdown and on the page.
	Folded bool

	// Only the page shows these.
	Code   string
	Charts []Chart
	Strips []Strip
}

// Strip is a history as a row of coloured spans.
type Strip struct {
	Name  string
	Spans []Span
}

// Span is a stretch of a [Strip], as wide as its weight.
type Span struct {
	Tone   Tone
	Weight int
	Text   string
}

// Empty says that the section has nothing to show.
func (s Section) Empty() bool {
	return len(s.Items)+len(s.Table.Rows)+len(s.Code)+len(s.Charts)+len(s.Strips) == 0
}

// Item is a named finding.
type Item struct {
	Name, Text string
	Link       string
	Details    []string
	// Folded details start closed on the page.
	Folded bool
}

// Table has text in its first columns and figures, aligned right, in the rest.
type Table struct {
	Header      []string
	TextColumns int
	Rows        []Row
}

// Row is one row of a table. Its tone colours the last cell.
type Row struct {
	Cells []string
	Tone  Tone
}

// Add appends a row.
func (t *Table) Add(tone Tone, cells ...string) { t.Rows = append(t.Rows, Row{cells, tone}) }
