// Package drain reads a query's result to its end.
package drain

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/assay-pipeline/assay/warehouse"
)

// Each visits the rows until the last one or an error. It does not close them.
func Each(rows warehouse.Rows, visit func(row []any) error) error {
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
}

// All runs a query whose result fits in memory.
func All(ctx context.Context, conn warehouse.Conn, query string) (columns []warehouse.Column, all [][]any, err error) {
	rows, err := conn.Query(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	if err := Each(rows, func(row []any) error { all = append(all, row); return nil }); err != nil {
		return nil, nil, err
	}
	return rows.Columns(), all, nil
}

// Texts is [All] with each value as text, and NULL as "".
func Texts(ctx context.Context, conn warehouse.Conn, query string) ([][]string, error) {
	_, rows, err := All(ctx, conn, query)
	texts := make([][]string, len(rows))
	for i, row := range rows {
		texts[i] = make([]string, len(row))
		for j, value := range row {
			if value != nil {
				texts[i][j] = fmt.Sprint(value)
			}
		}
	}
	return texts, err
}
