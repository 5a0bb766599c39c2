// Package reports presents a judged run: as terminal text, as a page, and in
// the formats that CI systems, perfdash and benchstat read.
package reports

import (
	"errors"
	"io"
	"os"

	"github.com/startline/startline/internal/render"
	"github.com/startline/startline/results"
)

// The reports in a run's folder, beside [results.File] and perfdash's files.
const (
	HTMLFile     = "report.html"
	JUnitFile    = "junit.xml"
	MarkdownFile = "summary.md"
	PodsFile     = "pods.csv"
	BenchFile    = "bench.txt"
)

// Write writes every report into dir. Each file appears whole or not at all,
// and one that fails does not stop the others.
func Write(dir string, r *results.Result) error {
	file := func(name string, write func(io.Writer, *results.Result) error) render.File {
		return render.File{Name: name, Write: func(w io.Writer) error { return write(w, r) }}
	}
	return render.WriteFiles(dir, append(perfdashFiles(r),
		render.JSON(results.File, stored(*r)),
		file(HTMLFile, writeHTML),
		file(JUnitFile, writeJUnit),
		file(MarkdownFile, writeMarkdown),
		file(PodsFile, writePods),
		file(BenchFile, writeBench),
	)...)
}

// stored gives a result its schema version, and empty lists in place of nulls.
func stored(r results.Result) results.Result {
	r.SchemaVersion = results.SchemaVersion
	r.Suites = append([]results.Suite{}, r.Suites...)
	r.Checks = append([]results.Check{}, r.Checks...)
	r.Measures = append([]results.Measure{}, r.Measures...)
	return r
}

// Summary prints a run for a terminal: failures first, the verdict last.
// Verbose adds every passed check, every known case and every measure.
func Summary(w io.Writer, r *results.Result, verbose bool) {
	document(r, verbose).Terminal(w)
}

func writeMarkdown(w io.Writer, r *results.Result) error {
	doc := document(r, false)
	doc.Sections = append(doc.Sections, environmentSection(r))
	return doc.Markdown(w)
}

// AppendStepSummary adds a Markdown report, such as a run's [MarkdownFile], to
// the summary of the current GitHub Actions step. Elsewhere it does nothing.
func AppendStepSummary(markdownPath string) error {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	markdown, err := os.ReadFile(markdownPath)
	if err != nil {
		return err
	}
	summary, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = summary.Write(markdown)
	return errors.Join(err, summary.Close())
}
