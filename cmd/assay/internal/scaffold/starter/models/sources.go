package models

import (
	"embed"

	"github.com/assay-pipeline/assay/dsl"
)

// The samples are synthetic.
//
//go:embed samples
var samples embed.FS

var raw = dsl.Schema{Name: "raw"}

// CustomerID has a type of its own, so that it cannot be related to another kind of id.
type CustomerID int64

type rawCustomer struct {
	dsl.Relation
	ID      dsl.Col[CustomerID]
	Country dsl.Col[string]
}

var RawCustomers = dsl.Source(raw, "customers", func(s *rawCustomer) dsl.SourceDef {
	return dsl.Landed("Customers as landed.").Sample(samples, "samples/customers.csv")
})

type rawOrder struct {
	dsl.Relation
	ID, Cents  dsl.Col[int64]
	CustomerID dsl.Col[CustomerID]
	Status     dsl.Col[string]
}

var RawOrders = dsl.Source(raw, "orders", func(s *rawOrder) dsl.SourceDef {
	return dsl.Landed("Orders as landed.").
		Test(s.Status.In("open", "paid"), s.CustomerID.References(RawCustomers.ID)).
		Sample(samples, "samples/orders.csv")
})
