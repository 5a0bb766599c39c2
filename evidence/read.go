package evidence

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/goccy/go-json"
)

// MaxRecordBytes bounds one line of evidence.
const MaxRecordBytes = 16 << 20

// Load reads the evidence in a run's folder.
func Load(dir string) (*Run, error) {
	path := filepath.Join(dir, FileName)
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a run's folder: %w", dir, err)
	}
	defer file.Close()
	run, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return run, nil
}

// Read folds an evidence file into a run.
func Read(r io.Reader) (*Run, error) {
	run := &Run{}
	if err := Scan(r, run.Apply); err != nil {
		return nil, err
	}
	if run.Header.Format == 0 {
		return nil, errors.New("the evidence is empty")
	}
	return run, nil
}

// Scan passes each record of an evidence file to visit. A last line that was
// cut off, by a kill or a full disk, is left out; damage elsewhere is an error.
func Scan(r io.Reader, visit func(*Record) error) error {
	lines := bufio.NewReaderSize(r, MaxRecordBytes)
	for number := 1; ; number++ {
		line, err := lines.ReadSlice('\n')
		last := errors.Is(err, io.EOF)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			return fmt.Errorf("line %d is longer than the limit of %d MiB", number, MaxRecordBytes>>20)
		case err != nil && !last:
			return err
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			var record Record
			if err = json.Unmarshal(line, &record); err == nil {
				err = visit(&record)
			} else if last {
				return nil
			}
			if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
		if last {
			return nil
		}
	}
}
