package pipelinetest

import (
	"os"
	"path/filepath"
	"strings"
)

// findFiles returns a source's path or glob as seen from the nearest folder, up to the module's root,
// from which it matches. A project is run from its root, but go test runs in the package's folder.
func findFiles(pattern string) string {
	here, _ := os.Getwd() // without it, Rel fails
	relative, err := filepath.Rel(here, pattern)
	if err != nil {
		return pattern // a URL
	}
	for folder := here; ; folder = filepath.Dir(folder) {
		moved := filepath.Join(folder, relative)
		fixed, _, _ := strings.Cut(moved, "**") // which only DuckDB expands
		if matches, _ := filepath.Glob(filepath.Clean(fixed)); len(matches) > 0 {
			return moved
		}
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil || folder == filepath.Dir(folder) {
			return pattern
		}
	}
}
