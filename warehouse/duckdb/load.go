package duckdb

import (
	"context"
	sqldriver "database/sql/driver"
	"fmt"
	"iter"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"github.com/assay-pipeline/assay/internal/sqltype"
	"github.com/assay-pipeline/assay/warehouse"
)

// carriers is the type in which the appender takes each family; DuckDB then casts it to the
// column's own, and refuses what does not fit.
var carriers = map[sqltype.Family]driver.Type{
	sqltype.Text: driver.TYPE_VARCHAR, sqltype.Decimal: driver.TYPE_VARCHAR, sqltype.Other: driver.TYPE_VARCHAR,
	sqltype.Integer: driver.TYPE_BIGINT, sqltype.Float: driver.TYPE_DOUBLE, sqltype.Boolean: driver.TYPE_BOOLEAN,
	sqltype.Date: driver.TYPE_DATE, sqltype.Timestamp: driver.TYPE_TIMESTAMP, sqltype.Binary: driver.TYPE_BLOB,
}

func (c *conn) Load(ctx context.Context, scratch warehouse.Name, columns []warehouse.Column, rows iter.Seq2[[]any, error]) error {
	definitions, names, types := make([]string, len(columns)), make([]string, len(columns)), make([]driver.TypeInfo, len(columns))
	for i, col := range columns {
		definitions[i], names[i] = c.Ident(col.Name)+" "+c.TypeName(col.Type), fmt.Sprint("c", i)
		var err error
		if types[i], err = driver.NewTypeInfo(carriers[col.Type.Family]); err != nil {
			return fmt.Errorf("column %s: %w", col.Name, err)
		}
	}
	table := c.Relation(scratch)
	if err := c.Exec(ctx, "create or replace temp table "+table+" ("+strings.Join(definitions, ", ")+")"); err != nil {
		return err
	}
	appender, err := driver.NewQueryAppender(c.raw, "insert into "+table+" select * from assay_rows", "assay_rows", types, names)
	if err != nil {
		return engineError(ctx, err)
	}
	// After an early return, the rows that closing flushes go to a table that nobody reads.
	defer appender.Close()

	values := make([]sqldriver.Value, len(columns))
	for row, err := range rows {
		if err != nil {
			return err
		}
		for i, v := range row {
			values[i] = v
		}
		if err := appender.AppendRow(values...); err != nil {
			return engineError(ctx, err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return engineError(ctx, appender.FlushWithCancel(ctx))
}
