package convert

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
	"unicode/utf8"

	"github.com/assay-pipeline/assay/cmd/assay/internal/dbt"
	"github.com/assay-pipeline/assay/cmd/assay/internal/gocode"
	"github.com/assay-pipeline/assay/internal/seed"
	"github.com/assay-pipeline/assay/internal/sqltype"
)

// seed copies a seed's file and declares all of its columns.
func (c *converter) seed(r *relation) error {
	content, err := c.seedFile(r)
	if err != nil {
		return err
	}
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(content, []byte("\uFEFF"))))
	reader.Comma, _ = utf8.DecodeRuneInString(cmp.Or(string(r.Config.Delimiter), ","))
	reader.LazyQuotes = true
	records, err := reader.ReadAll()
	if err == nil && len(records) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return fmt.Errorf("the seed %s: %w", r.File, err)
	}
	if len(r.known) != len(records[0]) {
		r.known = c.seedColumns(r, records)
	}
	columns := make([]sqltype.Column, len(r.known))
	for i, col := range r.known {
		r.column(col.Name)
		columns[i] = sqltype.Column{Name: col.Name, Type: sqltype.Parse(col.Type)}
	}

	file := "seeds/" + r.stem + ".csv"
	arguments, options := []string{"seedFiles", gocode.String(file)}, seed.Options{}
	// The file is copied as it is, and with no options, wherever that gives dbt's rows.
	if changed := c.loadAsDBT(r, columns, records[1:]); changed || reader.Comma != ',' || readsAs(content, columns, options, records[1:]) != nil {
		options = seed.Options{Separator: reader.Comma, DecimalMark: '.'}
		arguments = append(arguments, fmt.Sprintf("dsl.Separator(%q)", reader.Comma), "dsl.DecimalPoint()")
		if changed || readsAs(content, columns, options, records[1:]) != nil {
			for i, col := range columns {
				records[0][i] = col.Name
			}
			content = csvText(records, reader.Comma)
		}
		if err := readsAs(content, columns, options, records[1:]); err != nil {
			c.report.add(differs, r.name, "Assay does not read the seed as dbt did: %v", err)
		}
	}
	c.files["models/"+file] = content
	r.end = "CSV(" + strings.Join(arguments, ", ") + ")"
	return nil
}

func (c *converter) seedFile(r *relation) ([]byte, error) {
	file := filepath.FromSlash(strings.ReplaceAll(r.File, `\`, "/"))
	roots := []string{c.ProjectDir, r.RootPath}
	if c.packagePrefix(r.Node) != "" {
		roots = []string{filepath.Join(c.ProjectDir, "dbt_packages", r.Package), r.RootPath, c.ProjectDir}
	}
	for _, root := range roots {
		if content, err := os.ReadFile(filepath.Join(root, file)); err == nil && root != "" {
			return content, nil
		}
	}
	return nil, fmt.Errorf("cannot read the seed %s in %s; name the dbt project's folder with -project", file, roots[0])
}

func (c *converter) seedColumns(r *relation, records [][]string) []dbt.CatalogColumn {
	columns := make([]dbt.CatalogColumn, len(records[0]))
	for i, name := range records[0] {
		var values []string
		for _, record := range records[1:] {
			values = append(values, record[i])
		}
		columns[i] = dbt.CatalogColumn{Name: strings.TrimSpace(name), Type: c.exactType(cmp.Or(string(r.Config.ColumnTypes[name]), inferType(values)))}
	}
	return columns
}

var (
	plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)$`)
	// inferred is in the order in which dbt tries types.
	inferred = []struct {
		sql   string
		value *regexp.Regexp
	}{
		{"integer", regexp.MustCompile(`^[-+]?0*(\d{1,9}|1\d{9})$`)},
		{"bigint", regexp.MustCompile(`^[-+]?\d{1,18}$`)},
		{"double", regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)},
		{"date", regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)},
		{"timestamp", regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)?)?$`)},
		{"boolean", regexp.MustCompile(`^(?i:true|false)$`)},
	}
)

func isNull(cell string) bool { return cell == "" || strings.EqualFold(cell, "null") }

func inferType(values []string) string {
	for _, t := range inferred {
		if !slices.ContainsFunc(values, func(v string) bool { return !isNull(v) && !t.value.MatchString(strings.TrimSpace(v)) }) {
			return t.sql
		}
	}
	return "varchar"
}

// loadAsDBT changes cells to what dbt loads, where Assay would keep a word or refuse to round, and
// reports whether it changed any.
func (c *converter) loadAsDBT(r *relation, columns []sqltype.Column, rows [][]string) (changed bool) {
	// Older versions of dbt-duckdb hand the file to DuckDB, which takes null for a word.
	loader := c.Manifest.Macros["macro.dbt_duckdb.duckdb__load_csv_rows"].SQL
	keepsWord := strings.Contains(loader, "COPY") && !strings.Contains(loader, "NULLSTR") && string(r.Config.All["fast"]) != "false"
	for i, col := range columns {
		var nulls, rounded int
		for _, row := range rows {
			cell := row[i]
			switch family := col.Type.Family; {
			case family == sqltype.Text && strings.EqualFold(cell, "null") && !keepsWord:
				row[i], nulls = "", nulls+1
			case (family == sqltype.Decimal || family == sqltype.Integer) && plainNumber.MatchString(cell):
				if _, places, _ := strings.Cut(cell, "."); len(strings.TrimRight(places, "0")) > col.Type.Scale {
					exact, _ := new(big.Rat).SetString(cell)
					row[i], rounded = exact.FloatString(col.Type.Scale), rounded+1
				}
			}
		}
		if nulls > 0 {
			c.report.add(differs, r.name+"."+col.Name, "in the copy of the seed, cells that said null are empty, as dbt loaded them")
		}
		if rounded > 0 {
			c.report.add(differs, r.name+"."+col.Name, "in the copy of the seed, values are rounded to %s, as dbt loaded them", lowerType(col.Type.SQL))
		}
		changed = changed || nulls+rounded > 0
	}
	return changed
}

func csvText(records [][]string, separator rune) []byte {
	var out bytes.Buffer
	writer := csv.NewWriter(&out)
	writer.Comma = separator
	_ = writer.WriteAll(records) // the reader took this separator, and a buffer takes any bytes
	return out.Bytes()
}

// readsAs returns an error unless a build would accept a seed and find these rows' text in it. Assay
// drops padding and blank rows, and keeps "" apart from NULL; dbt does none of that.
func readsAs(content []byte, columns []sqltype.Column, options seed.Options, want [][]string) error {
	file, err := seed.Open(fstest.MapFS{"line": {Data: content}}, "line", columns, options)
	if err != nil {
		return err
	}
	var differs error
	count := 0
	for row, err := range file.Rows() {
		if err != nil {
			return err
		}
		for i, col := range columns {
			if text, given := row[i].(string); count < len(want) && col.Type.Family == sqltype.Text && (text != want[count][i] || given && text == "") {
				differs = cmp.Or(differs, fmt.Errorf("in row %d, %s is %q", count+1, col.Name, text))
			}
		}
		count++
	}
	if count != len(want) {
		return fmt.Errorf("it finds %d rows, not %d, as a row of only empty cells is skipped", count, len(want))
	}
	return differs
}
