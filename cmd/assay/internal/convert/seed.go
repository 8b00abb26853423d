package convert

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"unicode/utf8"

	"github.com/assay-pipeline/assay/cmd/assay/internal/gocode"
	"github.com/assay-pipeline/assay/internal/seed"
	"github.com/assay-pipeline/assay/internal/sqltype"
)

// seedFile is a seed as it stands in the dbt project.
type seedFile struct {
	path      string
	content   []byte
	separator rune
	columns   []sqltype.Column
}

// seed copies a seed's file and declares all of its columns.
func (c *converter) seed(r *relation) error {
	f, err := c.findSeed(r)
	if err != nil {
		return err
	}
	header, rows, err := f.split()
	if err != nil {
		return fmt.Errorf("the seed %s: %w", r.File, err)
	}
	if len(r.known) != len(header) {
		r.known = c.seedColumns(r, header, rows)
	}
	for _, col := range r.known {
		r.column(col.Name)
		f.columns = append(f.columns, sqltype.Column{Name: col.Name, Type: sqltype.Parse(col.Type)})
	}
	content, options := f.content, seed.Options{}
	if rows, err = c.loadAsDBT(r, f, rows); err != nil {
		c.report.add(differs, r.name, "the seed is copied unchecked, as dbt's way of loading it fails: %v", err)
	} else {
		content, options = c.copyOf(r, f, rows)
	}

	file := "seeds/" + r.stem + ".csv"
	arguments := []string{"seedFiles", gocode.String(file)}
	if options.Separator != 0 {
		arguments = append(arguments, fmt.Sprintf("dsl.Separator(%q)", options.Separator), "dsl.DecimalPoint()")
	}
	if options.EveryRow {
		arguments = append(arguments, "dsl.EveryRow()")
	}
	c.files["models/"+file] = content
	r.end = "CSV(" + strings.Join(arguments, ", ") + ")"
	return nil
}

func (c *converter) findSeed(r *relation) (f seedFile, err error) {
	f.separator, _ = utf8.DecodeRuneInString(cmp.Or(string(r.Config.Delimiter), ","))
	file := filepath.FromSlash(strings.ReplaceAll(r.File, `\`, "/"))
	roots := []string{c.ProjectDir, r.RootPath}
	if c.packagePrefix(r.Node) != "" {
		roots = []string{filepath.Join(c.ProjectDir, "dbt_packages", r.Package), r.RootPath, c.ProjectDir}
	}
	for _, root := range roots {
		f.path = filepath.Join(root, file)
		if f.content, err = os.ReadFile(f.path); err == nil && root != "" {
			return f, nil
		}
	}
	return f, fmt.Errorf("cannot read the seed %s in %s; name the dbt project's folder with -project", file, roots[0])
}

// copyOf returns a file and options from which Assay loads the rows that dbt did. It prefers the
// user's own file, and then the fewest options.
func (c *converter) copyOf(r *relation, f seedFile, rows [][]string) ([]byte, seed.Options) {
	plain := seed.Options{Separator: f.separator, DecimalMark: '.'}
	exact := plain
	exact.EveryRow = true
	rewritten := f.write(rows)
	want, err := f.read(rewritten, exact)
	if err != nil {
		c.report.add(differs, r.name, "Assay cannot read the seed as dbt did: %v", err)
		return f.content, exact
	}
	if slices.ContainsFunc(slices.Concat(rows...), func(cell string) bool { return strings.Contains(cell, "\r") }) {
		c.report.add(differs, r.name, "a line break inside a value loads as LF, where dbt kept CR or CRLF")
	}
	choices := []seed.Options{{}, plain, exact}
	if f.separator != ',' {
		choices = choices[1:]
	}
	for _, options := range choices {
		if err = f.gives(want, f.content, options); err == nil {
			return f.content, options
		}
	}
	c.report.add(differs, r.name, "the copy of the seed is rewritten to hold what dbt loaded; in the original, %v", err)
	return rewritten, choices[slices.IndexFunc(choices, func(options seed.Options) bool { return f.gives(want, rewritten, options) == nil })]
}

func (f seedFile) write(rows [][]string) []byte {
	header := make([]string, len(f.columns))
	for i, col := range f.columns {
		header[i] = col.Name
	}
	var out bytes.Buffer
	writer := csv.NewWriter(&out)
	writer.Comma = f.separator
	_ = writer.WriteAll(append([][]string{header}, rows...)) // the reader took this separator, and a buffer takes any bytes
	return out.Bytes()
}

// read returns what a build would load from content, with each value spelt for a message.
func (f seedFile) read(content []byte, options seed.Options) (rows [][]string, err error) {
	name := filepath.Base(f.path)
	file, err := seed.Open(fstest.MapFS{name: {Data: content}}, name, f.columns, options)
	if err != nil {
		return nil, err
	}
	for row, err := range file.Rows() {
		if err != nil {
			return nil, err
		}
		spelt := make([]string, len(row))
		for i, value := range row {
			if spelt[i] = "NULL"; value != nil {
				spelt[i] = fmt.Sprintf("%q", fmt.Sprint(value))
			}
		}
		rows = append(rows, spelt)
	}
	return rows, nil
}

// gives returns the first way in which a build from content would not load the wanted rows.
func (f seedFile) gives(want [][]string, content []byte, options seed.Options) error {
	got, err := f.read(content, options)
	if err != nil {
		return err
	}
	if len(got) != len(want) {
		return fmt.Errorf("the rows number %d to Assay and %d to dbt", len(got), len(want))
	}
	for i := range got {
		for j, col := range f.columns {
			if got[i][j] != want[i][j] {
				return fmt.Errorf("%s of row %d is %s to Assay and %s to dbt", col.Name, i+1, got[i][j], want[i][j])
			}
		}
	}
	return nil
}
