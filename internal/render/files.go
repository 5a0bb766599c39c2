// Package render holds what the reports of runs, comparisons and trends share:
// atomic files, number formats, terminal and Markdown text, the page and its charts.
package render

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/renameio/v2"
)

// File is a file's name and the function that writes its content. The writer
// is buffered and remembers its first error, so single writes need no check.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// WriteFiles writes the files into dir side by side. Each appears whole or not
// at all, and one that fails does not stop the others.
func WriteFiles(dir string, files ...File) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	errs := make([]error, len(files))
	var group sync.WaitGroup
	for i, file := range files {
		group.Go(func() {
			if err := file.writeInto(dir); err != nil {
				errs[i] = fmt.Errorf("writing %s: %w", file.Name, err)
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

func (f File) writeInto(dir string) (err error) {
	// A panic here would end the process, and take the other files and the clean-up with it.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	pending, err := renameio.NewPendingFile(filepath.Join(dir, f.Name),
		renameio.WithTempDir(dir), renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // It only removes a temporary file that was not renamed.

	buffered := bufio.NewWriterSize(pending, 64<<10)
	if err := errors.Join(f.Write(buffered), buffered.Flush()); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// JSON returns a file that holds value, indented.
func JSON[T any](name string, value T) File {
	return File{name, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}}
}
