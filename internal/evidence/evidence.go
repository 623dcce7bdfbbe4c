// Package evidence lets a test keep what it measured, for the reports.
package evidence

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// DirVariable names the environment variable that holds the directory to save
// in. Without it nothing is saved.
const DirVariable = "RETRYLAB_EVIDENCE"

// SaveText saves text under the given file name.
func SaveText(t *testing.T, name, text string) {
	t.Helper()
	dir := os.Getenv(DirVariable)
	if dir == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// Record is a kind of evidence that the report reads.
type Record interface {
	FileName() string
}

// Save saves the record as JSON.
func Save(t *testing.T, r Record) {
	t.Helper()
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	SaveText(t, r.FileName(), string(text)+"\n")
}
