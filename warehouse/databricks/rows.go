package databricks

import (
	"bytes"
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/assay-pipeline/assay/internal/sqltype"
	"github.com/assay-pipeline/assay/warehouse"
)

type rows struct {
	ctx     context.Context
	conn    *conn
	raw     driver.Rows
	columns []warehouse.Column
	buffer  []driver.Value
}

// newRows knows only base types, such as decimal and array: the driver tells no more.
func newRows(ctx context.Context, c *conn, raw driver.Rows) *rows {
	r := &rows{ctx: ctx, conn: c, raw: raw}
	for i, name := range raw.Columns() {
		typeName := raw.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		r.columns = append(r.columns, warehouse.Column{Name: name, Type: sqltype.Parse(strings.ToLower(typeName))})
	}
	r.buffer = make([]driver.Value, len(r.columns))
	return r
}

func (r *rows) Columns() []warehouse.Column { return r.columns }

// Close cannot fail: what it leaves on the server goes with the session.
func (r *rows) Close() error {
	_ = r.raw.Close()
	return nil
}

func (r *rows) Next() ([]any, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	switch err := r.raw.Next(r.buffer); {
	case err == io.EOF && r.ctx.Err() == nil: //nolint:errorlint // A wrapped EOF is a dropped connection, not the last row.
		return nil, io.EOF
	case err != nil:
		return nil, r.conn.failure(r.ctx, err)
	case len(r.columns) == 0: // the driver hides a failure to read them
		return nil, fmt.Errorf("%s sent rows without their columns", r.conn.db.Location())
	}
	row := make([]any, len(r.buffer))
	for i, value := range r.buffer {
		row[i] = plain(value, r.columns[i].Type)
	}
	return row, nil
}

// plain converts a value of the driver's to one that warehouse.Rows lists.
func plain(value any, t warehouse.Type) any {
	switch v := value.(type) {
	case nil, int64, bool:
		return v
	case int8:
		return int64(v)
	case int16:
		return int64(v)
	case int32:
		return int64(v)
	case float32:
		return plain(float64(v), t)
	case float64:
		if t.Width() == 32 {
			// Through its shortest spelling, so that 0.1 does not become 0.10000000149.
			v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', -1, 32), 64)
		}
		return v
	case time.Time:
		return v.UTC()
	case []byte:
		return bytes.Clone(v)
	case string:
		if t.Family == sqltype.Decimal {
			return plainDigits(v)
		}
		return v
	}
	return fmt.Sprint(value)
}

// plainDigits rewrites the exponent that Java gives small decimals, as in 0E-10.
func plainDigits(decimal string) string {
	mantissa, exponent, found := strings.Cut(decimal, "E")
	if !found {
		return decimal
	}
	number, ok := new(big.Rat).SetString(decimal)
	if !ok {
		return decimal
	}
	_, fraction, _ := strings.Cut(mantissa, ".")
	shift, _ := strconv.Atoi(exponent)
	return number.FloatString(max(0, len(fraction)-shift))
}
