package render

// Document is a report as plain data, so that the terminal, Markdown and the
// page all say the same thing. Its text is never markup.
type Document struct {
	Title    string
	Headline Headline
	// Warnings qualify everything else, such as "these nodes are simulated".
	Warnings []string
	Sections []Section
}

// Section is a list, a table or both. One with neither is not shown.
type Section struct {
	Title string
	Tone  Tone
	Items []Item
	Table Table
	// Remark follows the section.
	Remark string
	// Folded sections start closed in Markdown and on the page.
	Folded bool
}

// Empty says that the section has nothing to show.
func (s Section) Empty() bool { return len(s.Items) == 0 && len(s.Table.Rows) == 0 }

// Item is a named finding.
type Item struct {
	Name, Text string
	Link       string
	Details    []string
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
