package main

import (
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

type order struct {
	dsl.Relation
	OrderID              dsl.Col[OrderID]
	CustomerID           dsl.Col[CustomerID]
	BookID               dsl.Col[BookID]
	OrderDate            dsl.Col[dsl.Date]
	Quantity, TotalCents dsl.Col[int64]
	PaidCents            dsl.Col[int64] `doc:"Payments less refunds. A column for each method follows."`
}

var Orders = dsl.Model("orders", func(m *order) dsl.Def {
	return dsl.OneRowPer("order", m.OrderID).
		Layer(marts).
		Test(dsl.Expect("not_overpaid", "paid_cents <= total_cents")).
		With("placed", StgOrders).
		With("paid", PaymentsByOrder).
		SQL(`
select
    placed.*,
    coalesce(paid.paid_cents, 0) as paid_cents` + perMethod(`,
    coalesce(paid.%[1]s_cents, 0) as %[1]s_cents`) + `
from placed
left join paid on paid.order_id = placed.order_id`)
})

type customer struct {
	dsl.Relation
	CustomerID            dsl.Col[CustomerID]
	Name, Email           dsl.Col[string]
	FirstOrderDate        dsl.Col[dsl.Date]
	OrderCount, PaidCents dsl.Col[int64]
}

var Customers = dsl.Model("customers", func(m *customer) dsl.Def {
	return dsl.OneRowPer("customer", m.CustomerID).
		Layer(marts).
		Doc("It holds addresses, so support may read it and analysts may not.").
		Grant("select", "support").
		Contract().
		With("accounts", StgCustomers).
		With("orders", Orders).
		SQL(`
select
    accounts.customer_id,
    accounts.name,
    accounts.email,
    min(orders.order_date) as first_order_date,
    count(orders.order_id) as order_count,
    cast(coalesce(sum(orders.paid_cents), 0) as bigint) as paid_cents
from accounts
left join orders on orders.customer_id = accounts.customer_id
group by accounts.customer_id, accounts.name, accounts.email`)
})

// OrderEvents keeps its layer's schema and grant, replaces how it is stored, and has both tags.
var OrderEvents = dsl.Model("order_events", func(m *event) dsl.Def {
	return dsl.OneRowPer("event", m.EventID).
		Layer(marts).
		Incremental("events only pile up, and it is built every hour", dsl.Append()).
		Cursor(dsl.Lookback(m.HappenedAt, 48*time.Hour)).
		Tags("hourly").
		Test(m.Kind.In("placed", "shipped", "delivered", "returned")).
		With("events", StgEvents).
		SQL(`select * from events`)
})

type salesDay struct {
	dsl.Relation
	OrderDate                     dsl.Col[dsl.Date]
	OrderCount, Copies, PaidCents dsl.Col[int64]
}

var DailySales = dsl.Model("daily_sales", func(m *salesDay) dsl.Def {
	return dsl.OneRowPer("day with an order", m.OrderDate).
		Layer(marts).
		MaterializedView("the warehouse can refresh it from only the days that changed", dsl.Refresh{Schedule: "0 0 6 * * ?"}).
		With("orders", Orders).
		SQL(`
select
    order_date,
    count(*) as order_count,
    cast(sum(quantity) as bigint) as copies,
    cast(sum(paid_cents) as bigint) as paid_cents
from orders
group by order_date`)
})

var BookHistory = dsl.Model("book_history", func(m *book) dsl.Def {
	return dsl.OneRowPer("book", m.BookID).
		Layer(marts).
		Doc("Each title and price that a book has had, and when it left the catalogue.").
		Snapshot(dsl.ByChange(m.Title, m.PriceCents).CloseDeleted()).
		With("books", StgBooks).
		SQL(`select * from books`)
})
