// Package scaffold writes new Go modules that use Assay.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Files is the content of files by their slash-separated paths.
type Files map[string][]byte

// Write creates all of the files under dir or, if one exists or cannot be written, none.
func (f Files) Write(dir string) error {
	names := slices.Sorted(maps.Keys(f))
	existing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err != nil
	})
	if len(existing) > 0 {
		return fmt.Errorf("%s already has %s; nothing was written, so name a new folder", dir, strings.Join(existing[:min(len(existing), 5)], ", "))
	}
	var made creations
	for _, name := range names {
		if err := made.file(filepath.Join(dir, name), f[name]); err != nil {
			for _, path := range slices.Backward(made) {
				err = errors.Join(err, os.Remove(path))
			}
			return fmt.Errorf("nothing was written: %w", err)
		}
	}
	return nil
}

// creations is the paths that were made, in order, so that they can be removed again.
type creations []string

func (c *creations) file(path string, content []byte) error {
	if err := c.folder(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	*c = append(*c, path)
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (c *creations) folder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
		return err
	}
	if err := c.folder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	*c = append(*c, path)
	return nil
}
