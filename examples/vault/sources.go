package main

import (
	"embed"
	"time"

	"github.com/assay-pipeline/assay/dsl"
)

//go:embed sample/*.csv
var sample embed.FS

var landing = dsl.Schema{Name: "vault_landing"}

var lastLoad = dsl.Var("load", 3, "The last of the sample's three loads that has arrived.")

// arrived ends a stage's query. It hides later loads, so that the sample can be played one at a time.
func arrived(query string) func(dsl.Env) string {
	return func(env dsl.Env) string { return query + "\nwhere load_no <= " + env.Literal(lastLoad.Get(env)) }
}

type landed struct {
	dsl.Relation
	LoadNo   dsl.Col[int64]
	LandedAt dsl.Col[time.Time]
}

type shopCustomer struct {
	landed
	CustomerNo, Name, City, ManagerNo dsl.Col[string]
	Logins                            dsl.Col[int64]
}

var ShopCustomers = dsl.Source(landing, "shop_customers", func(*shopCustomer) dsl.SourceDef {
	return dsl.Landed("The web shop's accounts, each time one is saved.").Sample(sample, "sample/shop_customers.csv")
})

type shopCatalog struct {
	landed
	Code, ParentCode, Title dsl.Col[string]
}

var ShopCatalog = dsl.Source(landing, "shop_catalog", func(*shopCatalog) dsl.SourceDef {
	return dsl.Landed("The tree of categories, with products as its leaves.").Sample(sample, "sample/shop_catalog.csv")
})

type shopSale struct {
	landed
	OrderNo, CustomerNo, ProductNo, SellerNo, Payment dsl.Col[string]
	SoldAt                                            dsl.Col[time.Time]
	Quantity                                          dsl.Col[int64]
	Amount                                            dsl.Col[dsl.Decimal] `type:"decimal(12,2)"`
}

var ShopSales = dsl.Source(landing, "shop_sales", func(*shopSale) dsl.SourceDef {
	return dsl.Landed("The web shop's order lines. A correction lands as a new row.").Sample(sample, "sample/shop_sales.csv")
})

type tillSale struct {
	landed
	Receipt, Card, Article, Branch, Clerk, Tender dsl.Col[string]
	RungAt                                        dsl.Col[time.Time]
	Units, Cents                                  dsl.Col[int64]
}

var TillSales = dsl.Source(landing, "till_sales", func(*tillSale) dsl.SourceDef {
	return dsl.Landed("The stores' receipt lines. A card is a customer's number in lower case.").Sample(sample, "sample/till_sales.csv")
})
