package pipelinetest

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/internal/seed"
	"github.com/assay-pipeline/assay/internal/sqltype"
)

// table is rows as a test writes them.
type table struct {
	// headings have a type only where the header gives one.
	headings []sqltype.Column
	// cells are nil for NULL.
	cells [][]*string
}

func parseTable(text string) (table, error) {
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		lines = append(lines, strings.TrimSpace(line))
	}
	reader := csv.NewReader(strings.NewReader(strings.Join(lines, "\n")))
	reader.TrimLeadingSpace = true
	header, err := reader.Read()
	if errors.Is(err, io.EOF) {
		return table{}, errors.New("the first line must name the columns")
	} else if err != nil {
		return table{}, err
	}
	var t table
	for _, heading := range header {
		name, typeName, typed := strings.Cut(heading, "::")
		column := sqltype.Column{Name: strings.TrimSpace(name)}
		if typed {
			column.Type = sqltype.Parse(strings.TrimSpace(typeName))
		}
		switch {
		case strings.Count(typeName, "(") != strings.Count(typeName, ")"):
			return table{}, errors.New(`quote a heading that holds a comma, as in "price::decimal(9,2)"`)
		case column.Name == "":
			return table{}, errors.New("a heading is empty")
		case indexOf(t.headings, column.Name) >= 0:
			return table{}, fmt.Errorf("the header has %s twice", column.Name)
		}
		t.headings = append(t.headings, column)
	}
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if errors.Is(err, csv.ErrFieldCount) {
			return table{}, fmt.Errorf("row %d has %d cells, and the header has %d", len(t.cells)+1, len(record), len(header))
		} else if err != nil {
			return table{}, err
		}
		row := make([]*string, len(record))
		for i, cell := range record {
			if line, column := reader.FieldPos(i); strings.HasPrefix(lines[line-1][column-1:], `"`) {
				row[i] = &cell
			} else if cell = strings.TrimSpace(cell); !meansNull(cell) {
				row[i] = &cell
			}
		}
		t.cells = append(t.cells, row)
	}
}

func meansNull(bare string) bool { return bare == "" || strings.EqualFold(bare, "null") }

func indexOf(columns []sqltype.Column, name string) int {
	return slices.IndexFunc(columns, func(c sqltype.Column) bool { return strings.EqualFold(c.Name, name) })
}

func namesOf(columns []sqltype.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

var errNoColumn = errors.New("there is no column")

// columnsAmong finds each heading among a relation's columns.
func (t table) columnsAmong(all []sqltype.Column) ([]sqltype.Column, error) {
	columns := make([]sqltype.Column, len(t.headings))
	for i, heading := range t.headings {
		at := indexOf(all, heading.Name)
		if at < 0 {
			return nil, fmt.Errorf("%w %s; the nearest is %s", errNoColumn, heading.Name, dag.Nearest(heading.Name, namesOf(all)))
		}
		columns[i] = all[at]
	}
	return columns, nil
}

// values converts the cells as a seed's are, which refuses a value that its column would round.
func (t table) values(columns []sqltype.Column) iter.Seq2[[]any, error] {
	var clean strings.Builder
	// A last column that is never empty keeps a row of NULLs from being taken for a blank line.
	for _, c := range columns {
		clean.WriteString(quoted(c.Name) + ",")
	}
	clean.WriteString("assay_row\n")
	for _, row := range t.cells {
		for _, cell := range row {
			if cell != nil {
				clean.WriteString(quoted(*cell))
			}
			clean.WriteString(",")
		}
		clean.WriteString("row\n")
	}
	return func(yield func([]any, error) bool) {
		files := fstest.MapFS{"csv": {Data: []byte(clean.String())}}
		file, err := seed.Open(files, "csv", columns, seed.Options{Separator: ',', DecimalMark: '.'})
		if err != nil {
			yield(nil, err)
			return
		}
		for row, err := range file.Rows() {
			if !yield(row[:min(len(row), len(columns))], err) {
				return
			}
		}
	}
}

func quoted(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
