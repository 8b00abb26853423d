package main

import (
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

type stagedCustomer struct {
	dsl.Relation
	CustomerID  dsl.Col[CustomerID]
	Name, Email dsl.Col[string]
}

var StgCustomers = dsl.Model("stg_customers", func(m *stagedCustomer) dsl.Def {
	return dsl.OneRowPer("customer", m.CustomerID).
		Layer(staging).
		Test(m.Email.Unique()).
		With("landed", RawCustomers).
		SQL(`select id as customer_id, name, lower(email) as email from landed`)
})

type book struct {
	dsl.Relation
	BookID      dsl.Col[BookID]
	Title, ISBN dsl.Col[string]
	PriceCents  dsl.Col[int64]
}

var StgBooks = dsl.Model("stg_books", func(m *book) dsl.Def {
	return dsl.OneRowPer("book on sale", m.BookID).
		Layer(staging).
		With("landed", RawBooks).
		SQL(`select id as book_id, title, isbn, price_cents from landed`)
})

type stagedOrder struct {
	dsl.Relation
	OrderID              dsl.Col[OrderID]
	CustomerID           dsl.Col[CustomerID]
	BookID               dsl.Col[BookID]
	OrderDate            dsl.Col[dsl.Date]
	Quantity, TotalCents dsl.Col[int64]
}

var StgOrders = dsl.Model("stg_orders", func(m *stagedOrder) dsl.Def {
	return dsl.OneRowPer("order", m.OrderID).
		Layer(staging).
		Test(m.CustomerID.References(StgCustomers.CustomerID), dsl.Expect("has_copies", "quantity > 0")).
		With("landed", RawOrders).
		SQL(`
select id as order_id, customer_id, book_id, cast(ordered_at as date) as order_date, quantity, quantity * price_cents as total_cents
from landed`)
})

type payment struct {
	dsl.Relation
	PaymentID dsl.Col[int64]
	OrderID   dsl.Col[OrderID]
	Method    dsl.Col[string]
	Cents     dsl.Col[int64]
}

var StgPayments = dsl.Model("stg_payments", func(m *payment) dsl.Def {
	return dsl.OneRowPer("payment or refund", m.PaymentID).
		Layer(staging).
		Test(m.OrderID.References(StgOrders.OrderID), m.Method.In(paymentMethods...)).
		With("landed", RawPayments).
		SQL(`select id as payment_id, order_id, lower(method) as method, cents from landed`)
})

type event struct {
	dsl.Relation
	EventID    dsl.Col[int64]
	OrderID    dsl.Col[OrderID]
	Kind       dsl.Col[string]
	HappenedAt dsl.Col[time.Time]
}

var StgEvents = dsl.Model("stg_events", func(m *event) dsl.Def {
	return dsl.OneRowPer("event", m.EventID).
		Layer(staging).
		With("landed", RawEvents).
		SQL(`select id as event_id, order_id, kind, happened_at from landed`)
})
