package main

import (
	"fmt"
	"strings"

	"github.com/assay-pipeline/assay/dsl"
)

// keepFirst is a materialization that adds the rows of new keys, and never changes one that it has.
type keepFirst struct{ key dsl.Column }

func (keepFirst) Name() string { return "keep_first" }

func (k keepFirst) Statements(p dsl.Publication) ([]string, error) {
	if !p.Exists {
		format := ""
		if p.Env.Engine() == dsl.Databricks {
			format = " using delta"
		}
		return []string{"create or replace table " + p.Table + format + " as " + p.Rows}, nil
	}
	return []string{fmt.Sprintf(`
insert into %[1]s (%[2]s)
select %[2]s from (%[3]s) as fresh
where not exists (select 1 from %[1]s as kept where kept.%[4]s = fresh.%[4]s)`,
		p.Table, strings.Join(p.Columns, ", "), p.Rows, p.Env.Ident(k.key.Name()))}, nil
}

type launchPrice struct {
	dsl.Relation
	BookID     dsl.Col[BookID]
	PriceCents dsl.Col[int64] `doc:"The price at the first build that saw the book."`
}

var LaunchPrices = dsl.Model("launch_prices", func(m *launchPrice) dsl.Def {
	return dsl.OneRowPer("book ever on sale", m.BookID).
		Layer(marts).
		Materialize("the catalogue forgets a price once it is changed", keepFirst{m.BookID}).
		With("books", StgBooks).
		SQL(`select book_id, price_cents from books`)
})
