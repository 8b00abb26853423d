package exec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/assay-pipeline/assay/internal/compose"
	"github.com/assay-pipeline/assay/internal/dag"
	"github.com/assay-pipeline/assay/internal/seed"
	"github.com/assay-pipeline/assay/warehouse"
)

// reading says which of a model's rows to make.
type reading struct {
	bindings []compose.Binding
	body     string
	// where filters the result.
	where string
	// incremental tells a Go function that its table exists.
	incremental bool
}

func (t *task) allRows() reading {
	return reading{bindings: compose.Bindings(t.node.Inputs), body: t.node.Body.Text}
}

// rowSet is a query for a model's rows. Its other fields are as in [replacement].
type rowSet struct {
	query, lasting string
	settled        bool
}

func filtered(query, condition string) string {
	if condition == "" {
		return query
	}
	return "select * from " + compose.Sub(query, "assay_rows") + " where " + condition
}

// rows returns the query of a SQL model, and loads those of a CSV file or Go function to scratch.
func (t *task) rows(ctx context.Context, read reading) (set rowSet, err error) {
	switch n := t.node; {
	case n.Seed != nil:
		set.query, _, err = loadSeed(ctx, t.s, n, t.scratch("load"))
	case n.Go != nil:
		set.query, err = t.s.load(ctx, "Go", t.scratch("load"), n.Go.Columns, t.goRows(ctx, read))
	default:
		query := filtered(t.sql.Wrap(read.bindings, read.body), read.where)
		return rowSet{query: query, lasting: query}, nil
	}
	return rowSet{query: filtered(set.query, read.where), settled: true}, err
}

// settledRows is [task.rows] for rows that are read more than once, and checks their columns.
func (t *task) settledRows(ctx context.Context, read reading) (rowSet, columns, error) {
	set, err := t.rows(ctx, read)
	if err == nil && !set.settled {
		set.settled = true
		set.query, err = t.stage(ctx, "stage the new rows", "batch", set.query)
	}
	if err != nil {
		return set, nil, err
	}
	found, err := t.columnsOf(ctx, set.query)
	return set, found, err
}

func openSeed(n *dag.Node) (*seed.File, error) {
	s := n.Seed
	return seed.Open(s.FS, s.Path, n.TypedColumns(), seed.Options{Separator: s.Separator, Encoding: s.Encoding, DateOrder: s.DateOrder, DecimalMark: s.DecimalMark})
}

func loadSeed(ctx context.Context, s *session, n *dag.Node, into warehouse.Name) (string, columns, error) {
	file, err := openSeed(n)
	if err != nil {
		return "", nil, err
	}
	path := strings.Join(strings.Fields(n.Seed.Path), " ") // it lands in a one-line SQL comment
	rows, err := s.load(ctx, path, into, file.Columns(), file.Rows())
	return rows, file.Columns(), err
}

var errEnough = errors.New("the warehouse stopped taking rows")

func (t *task) goRows(ctx context.Context, read reading) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		taking := true
		err := guard(func() error {
			return t.node.Go.Run(ctx, t.reader(read.bindings), read.incremental, func(row []any) error {
				if taking = taking && yield(row, nil); !taking {
					return errEnough
				}
				return nil
			})
		})
		if err != nil && taking {
			yield(nil, err)
		}
	}
}

// reader gives each stream a connection of its own, as the node's is busy loading.
func (t *task) reader(bindings []compose.Binding) dag.Reader {
	return func(ctx context.Context, alias string, wanted []warehouse.Column, orderBy []string) iter.Seq2[[]any, error] {
		return func(yield func([]any, error) bool) {
			if !slices.ContainsFunc(bindings, func(b compose.Binding) bool { return b.Alias == alias }) {
				yield(nil, fmt.Errorf("no With binds %q", alias))
				return
			}
			items := make([]string, len(wanted))
			for i, c := range wanted {
				items[i] = "assay_input." + t.sql.Dialect.Ident(c.Name)
			}
			query := "select " + strings.Join(items, ", ") + " from " + t.sql.Dialect.Ident(alias) + " as assay_input"
			if len(orderBy) > 0 {
				query += " order by " + t.sql.Idents("assay_input.", orderBy)
			}
			if err := t.stream(ctx, t.sql.Over(bindings, query), yield); err != nil {
				yield(nil, fmt.Errorf("reading %s: %w", alias, err))
			}
		}
	}
}

func (t *task) stream(ctx context.Context, query string, yield func([]any, error) bool) error {
	conn, err := t.run.DB.Conn(ctx, t.node.ID)
	if err != nil {
		return err
	}
	defer conn.Close()
	rows, err := conn.Query(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || !yield(row, nil) {
			return err
		}
	}
}
