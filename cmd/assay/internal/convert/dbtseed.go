package convert

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/cmd/assay/internal/dbt"
	"github.com/assay-pipeline/assay/internal/drain"
	"github.com/assay-pipeline/assay/internal/sqltype"
	"github.com/assay-pipeline/assay/warehouse"
	"github.com/assay-pipeline/assay/warehouse/duckdb"
)

// This file works out what dbt loaded from a seed: rows of text, in which "" is NULL.

// split reads the file as dbt itself does, which fills short rows and empty lines with NULL.
func (f seedFile) split() (header []string, rows [][]string, err error) {
	content := bytes.TrimPrefix(f.content, []byte("\uFEFF"))
	reader := csv.NewReader(bytes.NewReader(content))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = f.separator, true, -1
	if header, err = reader.Read(); errors.Is(err, io.EOF) {
		return nil, nil, errors.New("it is empty")
	}
	for err == nil {
		rest := content[reader.InputOffset():]
		for range bytes.Count(rest[:len(rest)-len(bytes.TrimLeft(rest, "\r\n"))], []byte("\n")) {
			rows = append(rows, make([]string, len(header)))
		}
		var row []string
		if row, err = reader.Read(); err == nil {
			rows = append(rows, append(row, make([]string, max(0, len(header)-len(row)))...))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return header, rows, err
}

func (c *converter) seedColumns(r *relation, header []string, rows [][]string) []dbt.CatalogColumn {
	columns := make([]dbt.CatalogColumn, len(header))
	for i, name := range header {
		var values []string
		for _, row := range rows {
			values = append(values, row[i])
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

// loadAsDBT returns the rows of the seed's table, given those of split.
func (c *converter) loadAsDBT(r *relation, f seedFile, rows [][]string) ([][]string, error) {
	loader := c.Manifest.Macros["macro.dbt_duckdb.duckdb__load_csv_rows"].SQL
	if strings.Contains(loader, "COPY") && string(r.Config.All["fast"]) != "false" {
		return f.copyInDuckDB(context.Background(), strings.Contains(loader, "NULLSTR"))
	}
	for _, row := range rows {
		for i, col := range f.columns {
			_, places, _ := strings.Cut(row[i], ".")
			switch family := col.Type.Family; {
			case isNull(row[i]):
				row[i] = ""
			case (family == sqltype.Decimal || family == sqltype.Integer) && plainNumber.MatchString(row[i]) && len(places) > col.Type.Scale:
				exact, _ := new(big.Rat).SetString(row[i])
				row[i] = exact.FloatString(col.Type.Scale)
			}
		}
	}
	return rows, nil
}

// copyInDuckDB repeats what dbt-duckdb does. It leaves the file to DuckDB, which guesses at quotes and
// date formats. Its older versions take null for a word.
func (f seedFile) copyInDuckDB(ctx context.Context, nullWords bool) ([][]string, error) {
	engine := duckdb.Memory()
	db, err := engine.Open(ctx, warehouse.OpenOptions{})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	conn, err := db.Conn(ctx, "")
	if err != nil {
		return nil, err
	}
	defer conn.Close()

	d := engine.Dialect()
	var definitions, texts []string
	for _, col := range f.columns {
		text := "cast(" + d.Ident(col.Name) + " as varchar)"
		if col.Type.Family == sqltype.Binary {
			text = "hex(" + d.Ident(col.Name) + ")"
		}
		definitions, texts = append(definitions, d.Ident(col.Name)+" "+d.TypeName(col.Type)), append(texts, text)
	}
	options := "format csv, header true, delimiter " + d.Literal(string(f.separator))
	if nullWords {
		options += ", nullstr ['', 'null', 'NULL', 'Null']"
	}
	for _, statement := range []string{
		"create table seed (" + strings.Join(definitions, ", ") + ")",
		fmt.Sprintf("copy seed from %s (%s)", d.Literal(f.path), options),
	} {
		if err := conn.Exec(ctx, statement); err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			return nil, errors.New(cause)
		}
	}
	return drain.Texts(ctx, conn, "select "+strings.Join(texts, ", ")+" from seed")
}
