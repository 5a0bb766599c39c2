// Package rundir picks the folder of a run, and describes the machine and the
// program that made it.
package rundir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// marks are the files by which a folder is known to hold a run or a comparison.
var marks = []string{"evidence.jsonl", "result.json", "comparison.json"}

// Make returns out, created if need be, or else a new folder under $ARTIFACTS
// or _artifacts. It refuses a folder that holds a run.
func Make(out string) (string, error) {
	if out != "" {
		for _, mark := range marks {
			if _, err := os.Lstat(filepath.Join(out, mark)); err == nil {
				return "", fmt.Errorf("%s already holds a run, which is never overwritten: give another --out", out)
			}
		}
		return out, os.MkdirAll(out, 0o777)
	}
	parent := cmp.Or(os.Getenv("ARTIFACTS"), "_artifacts")
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", err
	}
	stamp := filepath.Join(parent, time.Now().UTC().Format("2006-01-02T15-04-05Z"))
	for dir, n := stamp, 2; ; dir, n = fmt.Sprintf("%s-%d", stamp, n), n+1 {
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
