package pipeline

import (
	"context"
	"errors"
	"strings"

	"github.com/assay-pipeline/assay/pipeline/internal/console"
)

func queryCommand() command {
	return command{
		name: "query", args: `"SQL"`, summary: "Run SQL on the target and print its rows. It can also write.",
		formats: console.RowFormats,
		bind: withoutOwnFlags(func(ctx context.Context, inv *invocation) error {
			if len(inv.args) != 1 || strings.TrimSpace(inv.args[0]) == "" {
				return errors.New(`query takes its SQL as one argument, in quotes: query "select 1"`)
			}
			return inv.printQuery(ctx, mayCreate, inv.args[0])
		}),
	}
}

// printQuery runs SQL on the target and prints its rows in the chosen format.
func (inv *invocation) printQuery(ctx context.Context, a access, query string) (err error) {
	db, err := inv.open(ctx, a)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Conn(ctx, "query")
	if err != nil {
		return err
	}
	defer conn.Close()
	rows, err := conn.Query(ctx, query)
	if err != nil {
		return failure{err}
	}
	defer rows.Close()
	if err := inv.out.Rows(inv.format, rows); err != nil {
		return failure{err}
	}
	return nil
}
