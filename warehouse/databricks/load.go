package databricks

import (
	"context"
	"encoding/hex"
	"fmt"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay-pipeline/assay/internal/sqltype"
	"github.com/assay-pipeline/assay/warehouse"
)

// Rows travel as literals, since a statement takes only 256 parameters. Its text may be 16 MiB.
const (
	batchBytes  = 1 << 20
	maxRowBytes = 14 << 20
)

func (c *conn) Load(ctx context.Context, scratch warehouse.Name, columns []warehouse.Column, rows iter.Seq2[[]any, error]) error {
	var batch []byte
	created := false
	flush := func() error {
		query := c.selectValues(columns, string(batch))
		batch = batch[:0]
		if created {
			return c.Exec(ctx, "insert into "+c.Relation(scratch)+"\n"+query)
		}
		created = true
		return c.Exec(ctx, c.createScratch(scratch, query))
	}
	count := 0
	for row, err := range rows {
		if err != nil {
			return err
		}
		count++
		if batch, err = c.appendRow(batch, columns, row); err != nil {
			return fmt.Errorf("row %d: %w", count, err)
		}
		if len(batch) >= batchBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if created && len(batch) == 0 {
		return nil
	}
	return flush()
}

// appendRow writes every value as a string, which parses fastest and gives VALUES one type.
func (d dialect) appendRow(batch []byte, columns []warehouse.Column, row []any) ([]byte, error) {
	if len(row) != len(columns) {
		return nil, fmt.Errorf("it has %d values for %d columns", len(row), len(columns))
	}
	start := len(batch)
	if start > 0 {
		batch = append(batch, ",\n"...)
	}
	batch = append(batch, '(')
	for i, value := range row {
		switch v := value.(type) {
		case string:
			if !utf8.ValidString(v) {
				return nil, fmt.Errorf("column %s holds text that is not UTF-8", columns[i].Name)
			}
		case time.Time:
			value = v.UTC().Format(timestampLayout)
		case []byte:
			value = hex.EncodeToString(v)
		case int64, float64, bool:
			value = fmt.Sprint(v)
		}
		if i > 0 {
			batch = append(batch, ',')
		}
		batch = append(batch, d.Literal(value)...)
	}
	if len(batch)-start > maxRowBytes {
		return nil, fmt.Errorf("it takes more than %d MiB as SQL, which is too much for one statement", maxRowBytes>>20)
	}
	return append(batch, ')'), nil
}

// selectValues returns a query that gives rows of strings their columns' types.
func (d dialect) selectValues(columns []warehouse.Column, rows string) string {
	items, names := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		names[i] = fmt.Sprint("c", i)
		items[i] = d.fromText(names[i], c.Type) + " as " + d.Ident(c.Name)
	}
	filter := ""
	if rows == "" {
		rows, filter = "("+joined(names, func(string) string { return "null" })+")", " where false"
	}
	return "select " + strings.Join(items, ", ") + " from values\n" + rows + "\nas assay_rows (" + strings.Join(names, ", ") + ")" + filter
}

func (d dialect) fromText(text string, t warehouse.Type) string {
	name := d.TypeName(t)
	switch lower := strings.ToLower(name); {
	case t.Family == sqltype.Binary:
		return "unhex(" + text + ")"
	case lower == "variant":
		return "parse_json(" + text + ")"
	case strings.Contains(lower, "<"): // an array, a map or a struct
		return "from_json(cast(" + text + " as string), " + d.Literal(name) + ", map('mode', 'FAILFAST'))"
	}
	return "cast(" + text + " as " + name + ")"
}
