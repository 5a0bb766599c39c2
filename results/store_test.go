package results

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLoadRefusesWhatItCannotTrust(t *testing.T) {
	for content, want := range map[string]string{
		``:                                   "is damaged",
		`{"schemaVersion": 1, "checks": [`:   "is damaged",
		`{"schemaVersion": 1} {}`:            "is damaged",
		`{}`:                                 "no schemaVersion",
		`{"schemaVersion": 2, "checks": {}}`: "schema version 2",
		`{"schemaVersion": 1, "checks": [{"id": "a", "verdict": "fine"}]}`: `unknown verdict "fine"`,
		`{"schemaVersion": 1, "measures": [null]}`:                         "no name",
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, File), []byte(content), 0o644))
		_, err := Load(dir)
		require.ErrorContains(t, err, want, content)
	}
}

func TestLoadRefusesAMissingOrHugeFile(t *testing.T) {
	dir := t.TempDir()
	_, err := Load(dir)
	require.ErrorIs(t, err, os.ErrNotExist)

	path := filepath.Join(dir, File)
	require.NoError(t, os.WriteFile(path, nil, 0o644))
	require.NoError(t, os.Truncate(path, MaxFileSize+1))
	_, err = Load(dir)
	require.ErrorContains(t, err, "limit of 64 MiB")
}
