package main

import (
	"fmt"
	"math/rand/v2"
)

const levels = 10

// wide has size models in ten levels, four of which are tables. Each edit gives other rows to its
// last model, a table that nothing reads.
func wide(size, edit int) project {
	p := project{sources: []source{{"numbers", `select i as id, i * 7 % 1000 as amount, 'label ' || i % 20 as label, date '2026-01-01' as loaded_on
from range(1000) as t(i)`}}}
	random := rand.New(rand.NewPCG(1, 1))
	width := size / levels
	name := func(level, i int) string { return fmt.Sprintf("m%d_%04d", level, i%width) }
	for n := range size {
		level, i := n/width, n%width
		m := model{
			name: name(level, i), table: level%3 == 0,
			columns: []column{{"id", "int64"}, {"amount", "int64"}, {"label", "string"}},
			grain:   []string{"id"}, notNull: []string{"amount"},
		}
		term := n
		if n == size-1 {
			term += edit
		}
		if level == 0 {
			m.sql = fmt.Sprintf("select id, amount + %d as amount, label from {raw.numbers}", term)
		} else {
			m.sql = fmt.Sprintf("select a.id, (a.amount + 2 * b.amount + %d) %% 1000003 as amount, b.label\nfrom {%s} as a\njoin {%s} as b on a.id = b.id",
				term, name(level-1, i), name(level-1, i+1+random.IntN(width-1)))
		}
		p.models = append(p.models, m)
	}
	return p
}

// star has the tables and proportions of TPC-H, whose scale factor 1 has 6 million order lines.
func star(lines int) project {
	orders, customers, parts, suppliers := (lines+3)/4, lines/40+1, lines/30+1, lines/600+1
	// pick is a number from 0 to n-1 that depends only on the row and the salt.
	pick := func(salt, n int) string { return fmt.Sprintf("(hash(i * 16 + %d) %% %d)::bigint", salt, n) }
	rows := func(n int, format string, args ...any) string {
		return "select " + fmt.Sprintf(format, args...) + fmt.Sprintf(", date '2026-01-01' as loaded_on from range(%d) as t(i)", n)
	}
	id := func(names ...string) (columns []column) {
		for _, name := range names {
			columns = append(columns, column{name, "int64"})
		}
		return columns
	}
	dimension := func(name, key, sql string) model {
		return model{name: name, sql: sql, table: true, columns: id(key), grain: []string{key}}
	}
	toCustomer := foreignKey{"customer_key", "dim_customer", "customer_key"}
	toDate := foreignKey{"order_date_key", "dim_date", "date_key"}

	return project{
		sources: []source{
			{"nation", rows(25, "i as nation_key, 'Nation ' || i as nation, 'Region ' || i %% 5 as region")},
			{"customer", rows(customers, "i as customer_key, 'Customer ' || i as name, %s as nation_key, 'Segment ' || %s as segment", pick(0, 25), pick(1, 5))},
			{"supplier", rows(suppliers, "i as supplier_key, 'Supplier ' || i as name, %s as nation_key", pick(2, 25))},
			{"part", rows(parts, "i as part_key, 'Part ' || i as name, 'Brand ' || %s as brand, %s + 1 as size", pick(3, 25), pick(4, 50))},
			{"orders", rows(orders, "i as order_key, %s as customer_key, date '1992-01-01' + %s::int as order_date, 'Priority ' || %s as priority",
				pick(5, customers), pick(6, 2400), pick(7, 5))},
			{"lineitem", rows(lines, "i // 4 as order_key, i %% 4 + 1 as line_number, %s as part_key, %s as supplier_key, %s + 1 as quantity, "+
				"(%s * 0.01)::decimal(12,2) as price, (%s * 0.01)::decimal(4,2) as discount, 'Mode ' || %s as ship_mode",
				pick(8, parts), pick(9, suppliers), pick(10, 50), pick(11, 10_000_000), pick(12, 11), pick(13, 7))},
		},
		models: []model{
			dimension("dim_customer", "customer_key", `select c.customer_key, c.name, c.segment, n.nation, n.region
from {raw.customer} as c
join {raw.nation} as n on c.nation_key = n.nation_key`),
			dimension("dim_supplier", "supplier_key", `select s.supplier_key, s.name, n.nation, n.region
from {raw.supplier} as s
join {raw.nation} as n on s.nation_key = n.nation_key`),
			dimension("dim_part", "part_key", `select part_key, name, brand, size from {raw.part}`),
			dimension("dim_date", "date_key", `select distinct `+dateKey("order_date")+` as date_key, order_date as calendar_date, year(order_date) as calendar_year
from {raw.orders}`),
			{
				name: "fct_order_line", table: true, grain: []string{"order_key", "line_number"},
				columns: id("order_key", "line_number", "customer_key", "part_key", "supplier_key", "order_date_key"),
				keys:    []foreignKey{toCustomer, toDate, {"part_key", "dim_part", "part_key"}, {"supplier_key", "dim_supplier", "supplier_key"}},
				sql: `select l.order_key, l.line_number, o.customer_key, l.part_key, l.supplier_key,
  ` + dateKey("o.order_date") + ` as order_date_key,
  l.ship_mode, l.quantity, l.price, l.discount, cast(l.price * (1 - l.discount) as decimal(18,4)) as revenue
from {raw.lineitem} as l
join {raw.orders} as o on l.order_key = o.order_key`,
			},
			{
				name: "fct_order", table: true, grain: []string{"order_key"},
				columns: id("order_key", "customer_key", "order_date_key"), keys: []foreignKey{toCustomer, toDate},
				sql: `select order_key, customer_key, order_date_key, count(*) as line_count, cast(sum(revenue) as decimal(18,4)) as revenue
from {fct_order_line}
group by order_key, customer_key, order_date_key`,
			},
			{
				name: "revenue_by_nation", table: true, grain: []string{"nation", "calendar_year"},
				columns: []column{{"nation", "string"}, {"calendar_year", "int64"}},
				sql: `select c.nation, d.calendar_year, cast(sum(f.revenue) as decimal(18,4)) as revenue
from {fct_order_line} as f
join {dim_customer} as c on f.customer_key = c.customer_key
join {dim_date} as d on f.order_date_key = d.date_key
group by c.nation, d.calendar_year`,
			},
		},
	}
}

func dateKey(date string) string {
	return fmt.Sprintf("year(%[1]s) * 10000 + month(%[1]s) * 100 + day(%[1]s)", date)
}
