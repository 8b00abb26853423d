package scaffold

import (
	"bytes"
	"embed"
	"go/format"
	"io/fs"
	"path"
	"strings"
)

// The starter is a real package of this module, so that it is compiled and tested like any other.
//
//go:embed starter
var starter embed.FS

const starterPath = Assay + "/cmd/assay/internal/scaffold/starter"

// Starter returns a small working project for a module of this name.
func Starter(module string) (Files, error) {
	files := Files{}
	name := strings.NewReplacer("-", "_", ".", "_", "~", "_").Replace(path.Base(module))
	err := fs.WalkDir(starter, "starter", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := starter.ReadFile(file)
		if err == nil && path.Ext(file) == ".go" {
			content = bytes.ReplaceAll(content, []byte(`"starter`), []byte(`"`+name))
			content, err = format.Source(bytes.ReplaceAll(content, []byte(starterPath), []byte(module)))
		}
		files[strings.TrimPrefix(file, "starter/")] = content
		return err
	})
	return files, err
}
