package main

import (
	"embed"
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

// A relationship between two of these types does not compile.
type (
	BookID     int64
	CustomerID int64
	OrderID    int64
)

//go:embed sample/*.csv
var sample embed.FS

var till = dsl.Schema{Name: "shop_raw"}

type rawCustomer struct {
	dsl.Relation
	ID          dsl.Col[CustomerID]
	Name, Email dsl.Col[string]
}

var RawCustomers = dsl.Source(till, "customers", func(*rawCustomer) dsl.SourceDef {
	return dsl.Landed("Everyone with an account.").Sample(sample, "sample/customers.csv")
})

type rawBook struct {
	dsl.Relation
	ID          dsl.Col[BookID]
	Title, ISBN dsl.Col[string]
	PriceCents  dsl.Col[int64]
}

var RawBooks = dsl.Source(till, "books", func(*rawBook) dsl.SourceDef {
	return dsl.Landed("The catalogue as it is now. Rows are changed and deleted in place.").Sample(sample, "sample/books.csv")
})

type rawOrder struct {
	dsl.Relation
	ID                   dsl.Col[OrderID]
	CustomerID           dsl.Col[CustomerID]
	BookID               dsl.Col[BookID]
	Quantity, PriceCents dsl.Col[int64]
	OrderedAt            dsl.Col[time.Time]
}

var RawOrders = dsl.Source(till, "orders", func(*rawOrder) dsl.SourceDef {
	return dsl.Landed("Orders, each for copies of one book at that day's price.").Sample(sample, "sample/orders.csv")
})

type rawPayment struct {
	dsl.Relation
	ID      dsl.Col[int64]
	OrderID dsl.Col[OrderID]
	Method  dsl.Col[string]
	Cents   dsl.Col[int64] `doc:"Negative for a refund."`
}

var RawPayments = dsl.Source(till, "payments", func(*rawPayment) dsl.SourceDef {
	return dsl.Landed("Payments and refunds.").Sample(sample, "sample/payments.csv")
})

type rawEvent struct {
	dsl.Relation
	ID         dsl.Col[int64]
	OrderID    dsl.Col[OrderID]
	Kind       dsl.Col[string]
	HappenedAt dsl.Col[time.Time]
}

var RawEvents = dsl.Source(till, "events", func(*rawEvent) dsl.SourceDef {
	return dsl.Landed("What happened to each order. Couriers report up to two days late.").Sample(sample, "sample/events.csv")
})
