package seed_test

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/internal/seed"
	"github.com/assay-pipeline/assay/internal/sqltype"
)

// declare reads columns written as "id bigint; name text".
func declare(spec string) (columns []sqltype.Column) {
	for column := range strings.SplitSeq(spec, "; ") {
		if name, typ, ok := strings.Cut(column, " "); ok {
			columns = append(columns, sqltype.Column{Name: name, Type: sqltype.Parse(typ)})
		}
	}
	return columns
}

func open(text, columns string, opts seed.Options) (*seed.File, error) {
	return seed.Open(fstest.MapFS{"s.csv": {Data: []byte(text)}}, "s.csv", declare(columns), opts)
}

func load(text, columns string, opts seed.Options) (rows [][]any, err error) {
	f, err := open(text, columns, opts)
	if err != nil {
		return nil, err
	}
	for row, err := range f.Rows() {
		if err != nil {
			return nil, err
		}
		rows = append(rows, slices.Clone(row))
	}
	return rows, nil
}

func TestTextIsKeptAsWritten(t *testing.T) {
	rows, err := load("a,b,c\nNULL,\"\",\n007, x ,5\" nail\n\"\",,\n", "a text; b text; c text", seed.Options{})
	require.NoError(t, err)
	require.Equal(t, [][]any{{"NULL", "", nil}, {"007", " x ", `5" nail`}, {"", nil, nil}}, rows)
}

func TestDeclaredColumnsComeFirst(t *testing.T) {
	rows, err := load("Title\n\nNote;Price;ID\nx;1,5;7\n", "id bigint; price decimal(6,2)", seed.Options{})
	require.NoError(t, err)
	require.Equal(t, [][]any{{int64(7), "1.50", "x"}}, rows)
}
