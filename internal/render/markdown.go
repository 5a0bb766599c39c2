package render

import (
	"fmt"
	"html"
	"io"
	"strings"
)

// MarkdownLimit bounds a document in bytes. It suits a pull-request comment
// (65,536 characters), and lets a step summary (1 MiB) hold many.
const MarkdownLimit = 60_000

var (
	toneMarks = map[Tone]string{Good: "✅ ", Bad: "❌ ", Unsure: "⚠️ ", Noted: "📌 "}
	// The joiner after "@" and "#" keeps GitHub from notifying a user or linking an issue.
	markdownEscapes = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`,
		"|", `\|`, "~", `\~`, "$", `\$`, "<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@&zwj;", "#", "#&zwj;")
)

func markdownText(text string) string { return markdownEscapes.Replace(Line(text)) }

// Markdown writes the document as GitHub renders it. Past [MarkdownLimit] it
// leaves out the end, and says so.
func (d Document) Markdown(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s%s: %s\n\n%s\n\n",
		toneMarks[d.Headline.Tone], d.Headline.Word, markdownText(d.Title), markdownText(d.Headline.Sentence))
	for _, warning := range d.Warnings {
		fmt.Fprintf(&text, "> [!WARNING]\n> %s\n\n", markdownText(warning))
	}
	for _, section := range d.Sections {
		if !section.Empty() {
			section.markdown(&text)
		}
	}
	_, err := io.WriteString(w, cutMarkdown(text.String()))
	return err
}

func cutMarkdown(text string) string {
	const notice = "\n**Cut short here: the HTML report has the rest.**\n"
	const endFold = "\n</details>\n"
	if len(text) <= MarkdownLimit {
		return text
	}
	text = text[:strings.LastIndexByte(text[:MarkdownLimit-len(notice)-len(endFold)], '\n')+1]
	if strings.LastIndex(text, "<details>") > strings.LastIndex(text, "</details>") {
		text += endFold
	}
	return text + notice
}

func (s Section) markdown(w io.Writer) {
	if s.Folded {
		fmt.Fprintf(w, "<details><summary>%s</summary>\n\n", html.EscapeString(Line(s.Title)))
		defer fmt.Fprint(w, "</details>\n\n")
	} else {
		fmt.Fprintf(w, "### %s\n\n", markdownText(s.Title))
	}
	for _, item := range s.Items {
		fmt.Fprintf(w, "- **%s**", markdownText(item.Name))
		if item.Text != "" {
			fmt.Fprintf(w, ": %s", markdownText(item.Text))
		}
		if item.Link != "" {
			fmt.Fprintf(w, " (%s)", markdownLink(item.Link))
		}
		fmt.Fprintln(w)
		for _, detail := range item.Details {
			fmt.Fprintf(w, "  - %s\n", markdownText(detail))
		}
	}
	if len(s.Table.Rows) > 0 {
		s.Table.markdown(w)
	}
	if s.Remark != "" {
		fmt.Fprintf(w, "\n%s\n", markdownText(s.Remark))
	}
	fmt.Fprintln(w)
}

func markdownLink(link string) string {
	if strings.HasPrefix(link, "https://") && !strings.ContainsAny(Line(link), " <>") {
		return "<" + link + ">"
	}
	return markdownText(link)
}

func (t Table) markdown(w io.Writer) {
	writeRow := func(row Row) {
		for i, cell := range row.Cells {
			mark := ""
			if i == len(row.Cells)-1 {
				mark = toneMarks[row.Tone]
			}
			fmt.Fprintf(w, "| %s%s ", mark, markdownText(cell))
		}
		fmt.Fprintln(w, "|")
	}
	writeRow(Row{Cells: t.Header})
	fmt.Fprintln(w, strings.Repeat("|---", t.TextColumns)+strings.Repeat("|--:", len(t.Header)-t.TextColumns)+"|")
	for _, row := range t.Rows {
		writeRow(row)
	}
}
