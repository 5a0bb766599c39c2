package render

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

var ansiCodes = map[Tone]string{Good: "1;32", Bad: "1;31", Unsure: "1;33", Noted: "1;35", Quiet: "2"}

type terminal struct {
	strings.Builder
	coloured bool
}

// Terminal prints the document with its headline last, where the eye lands.
// It uses colour only on a terminal, and never under NO_COLOR.
func (d Document) Terminal(w io.Writer) {
	file, isFile := w.(*os.File)
	t := &terminal{coloured: isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("NO_COLOR") == ""}
	for _, section := range d.Sections {
		if !section.Empty() {
			t.section(section)
		}
	}
	for _, warning := range d.Warnings {
		fmt.Fprintln(t, t.paint(Unsure, warning))
	}
	fmt.Fprintf(t, "%s: %s\n", t.paint(d.Headline.Tone, d.Headline.Word), Line(d.Headline.Sentence))
	fmt.Fprint(w, t.String())
}

func (t *terminal) section(s Section) {
	fmt.Fprintln(t, t.paint(s.Tone, s.Title))
	for _, item := range s.Items {
		fmt.Fprintf(t, "  %s\n", Line(item.Name))
		for _, line := range append([]string{item.Text, item.Link}, item.Details...) {
			if line != "" {
				fmt.Fprintf(t, "      %s\n", Line(line))
			}
		}
	}
	if len(s.Table.Rows) > 0 {
		t.table(s.Table)
	}
	if s.Remark != "" {
		fmt.Fprintf(t, "  %s\n", t.paint(Quiet, s.Remark))
	}
	fmt.Fprintln(t)
}

// table pads by itself because text/tabwriter aligns all columns alike, and counts colour codes as text.
func (t *terminal) table(table Table) {
	rows := append([]Row{{Cells: table.Header}}, table.Rows...)
	widths := make([]int, len(table.Header))
	for _, row := range rows {
		for i, cell := range row.Cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row.Cells {
			width, tone := widths[i], Tone("")
			if i < table.TextColumns {
				width = -width
			}
			if i == len(row.Cells)-1 {
				tone = row.Tone
			}
			line.WriteString(t.paint(tone, fmt.Sprintf("  %*s", width, cell)))
		}
		fmt.Fprintln(t, strings.TrimRight(line.String(), " "))
	}
}

func (t *terminal) paint(tone Tone, text string) string {
	if code, ok := ansiCodes[tone]; ok && t.coloured {
		return "\x1b[" + code + "m" + Line(text) + "\x1b[0m"
	}
	return Line(text)
}
