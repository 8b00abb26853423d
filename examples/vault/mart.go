package main

import (
	"time"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/dsl/vault"
)

type customer struct {
	dsl.Relation
	CustomerKey                               vault.DimKey[Customer]
	CustomerNo, Name, City, Region, ManagerNo dsl.Col[string]
}

var DimCustomer = dsl.Model("dim_customer", func(m *customer) dsl.Def {
	return dv.Dimension(Customers, m.CustomerKey.Of(m.CustomerNo),
		vault.Type2(m.City, m.Region, m.ManagerNo), vault.Unknown(m.Name, "Walk-in"))
})

type catalogTree struct {
	dsl.Relation
	Code, ParentCode, Title   dsl.Col[string]
	Department, Aisle, Bottom dsl.Col[string]
}

var CatalogTree = dsl.Model("catalog_tree", func(m *catalogTree) dsl.Def {
	return dv.Hierarchy(dsl.OneRowPer("category or product", m.Code), RefCatalog, m.ParentCode,
		vault.Levels(m.Title, m.Department, m.Aisle, m.Bottom))
})

type product struct {
	dsl.Relation
	ProductKey                     vault.DimKey[Product]
	Code, Title, Department, Aisle dsl.Col[string]
}

var DimProduct = dsl.Model("dim_product", func(m *product) dsl.Def {
	return dv.Dimension(CatalogTree, m.ProductKey.Of(m.Code))
})

type salesTransaction struct {
	dsl.Relation
	TransactionKey vault.DimKey[Sale]
	SaleHK         dsl.Col[vault.Hash[Sale]]
	Payment        dsl.Col[string]
	RecordSource   dsl.Col[string]
}

var DimSalesTransaction = dsl.Model("dim_sales_transaction", func(m *salesTransaction) dsl.Def {
	return dv.Dimension(LsatSale, m.TransactionKey.Of(m.SaleHK))
})

type pricedSale struct {
	dsl.Relation
	SaleHK dsl.Col[vault.Hash[Sale]]
}

var PricedSales = dsl.Model("priced_sales", func(m *pricedSale) dsl.Def {
	return dv.Composite(dsl.OneRowPer("sale", m.SaleHK)).
		With("sales", Sales).
		SQL(`select *, cast(round(amount / quantity, 2) as decimal(12, 2)) as unit_price from sales where is_current`)
})

type sale struct {
	dsl.Relation
	SaleHK                         dsl.Col[vault.Hash[Sale]]
	OrderNo, CustomerNo, ProductNo dsl.Col[string]
	SoldAt                         dsl.Col[time.Time]
	Quantity                       dsl.Col[int64]
	Amount, UnitPrice              dsl.Col[dsl.Decimal] `type:"decimal(12,2)"`
	CustomerKey                    vault.DimKey[Customer]
	ProductKey                     vault.DimKey[Product]
	TransactionKey                 vault.DimKey[Sale]
}

var FctSale = dsl.Model("fct_sale", func(m *sale) dsl.Def {
	return dv.Fact(dsl.OneRowPer("sale", m.SaleHK).Test(m.Amount.NotNull()),
		vault.Dataflow(PricedSales),
		m.CustomerKey.LookupAt(DimCustomer.CustomerKey, m.SoldAt, m.CustomerNo),
		m.ProductKey.Lookup(DimProduct.ProductKey, m.ProductNo),
		m.TransactionKey.Lookup(DimSalesTransaction.TransactionKey, m.SaleHK),
	)
})

type customerCity struct {
	dsl.Relation
	CustomerNo, City dsl.Col[string]
}

var CustomerCities = dsl.Model("customer_cities", func(m *customerCity) dsl.Def {
	return dv.Output(dsl.OneRowPer("customer and city that it has been in", m.CustomerNo, m.City)).
		With("customers", Customers).
		SQL(`select * from customers where city is not null`)
})
